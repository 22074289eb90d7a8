test_support_library = static_library(
  'test-support',
  'cases.cpp',
  'matrix.cpp',
  'matrix_assembly.cpp',
  'passes.cpp',
  'shorthand.cpp',
  'spirv_tools.cpp',
  'support.cpp',
  cpp_args: '-DWEFT_TESTS_DIR="@0@"'.format(meson.project_source_root() / 'tests'),
  override_options: together,
  dependencies: [weft_internal, spirv_tools, gtest],
)
# All that an area's test executable needs, with a main().
test_support = declare_dependency(
  link_with: test_support_library,
  dependencies: [weft_internal, spirv_tools, gtest],
)
