fuzz_targets = declare_dependency(
  link_with: static_library(
    'fuzz-targets',
    'archive_listing.cpp',
    'exercise.cpp',
    'targets.cpp',
    dependencies: command_parts,
  ),
  dependencies: command_parts,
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
