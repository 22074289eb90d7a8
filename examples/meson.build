# The examples see only what a user of the library sees.
front_end_example = executable('front_end', 'front_end.c', dependencies: weft_dep)
back_end_example = executable('back_end', 'back_end.c', dependencies: weft_dep)
custom_pass_example = executable('custom_pass', 'custom_pass.cpp', dependencies: weft_dep)
peel_loops_example = executable('peel_loops', 'peel_loops.cpp', dependencies: weft_dep)
# tests/manual/ runs these as the guides do. Here they get the project's warnings and linters.
executable('walk', 'walk.c', dependencies: weft_dep)
executable('expand_mix', 'expand_mix.cpp', dependencies: weft_dep)
if with_driver_tests
  executable('dispatch', 'dispatch.c', dependencies: vulkan_loader)
endif
