fuzz_targets = declare_dependency(
  link_with: static_library(
    'fuzz-targets',
    'exercise.cpp',
    'targets.cpp',
    objects: weft_command.extract_objects(
      'batch/json_lines.cpp',
      'batch/record.cpp',
      'driver/json.cpp',
      'load/assembly.cpp',
      'load/glslang.cpp',
      'load/module.cpp',
      'load/spirv_tools.cpp',
    ),
    dependencies: weft_run,
  ),
  dependencies: [weft_run, spirv_tools],
)

if with_fuzz
  executable(
    'weft-fuzz',
    'fuzzer.cpp',
    'mutate_spirv.cpp',
    'mutate_text.cpp',
    link_args: '-fsanitize=fuzzer',
    dependencies: fuzz_targets,
  )
  executable('fuzz-seeds', 'seeds.cpp', dependencies: [test_support, generators, fuzz_targets])
endif
