# Shared by the tests, the fuzzers and the growth benchmark.
generators = declare_dependency(
  link_with: static_library(
    'generators',
    'families.cpp',
    'hostile.cpp',
    'module.cpp',
    'program_random.cpp',
    'program_run.cpp',
    'program_spirv.cpp',
    include_directories: private_includes,
    dependencies: spirv_headers,
    override_options: 'optimization=1',
  ),
  dependencies: weft_internal,
)
