# The analyses and the C API are tested on what the pipeline makes, and share its test program.
pipeline_tests = executable(
  'pipeline-tests',
  '../analysis/analysis_test.cpp',
  '../analysis/regions_test.cpp',
  '../vulkan/api/api_driver_test.cpp',
  '../vulkan/api/api_edit_test.cpp',
  '../vulkan/api/api_layout_test.cpp',
  '../vulkan/api/api_passes_test.cpp',
  '../vulkan/api/api_pipeline_test.cpp',
  '../vulkan/api/api_test.cpp',
  '../vulkan/api/api_vulkan_test.cpp',
  '../vulkan/api/copy_shader.c',
  'cache_test.cpp',
  'manager_test.cpp',
  'pipeline_test.cpp',
  cpp_args: tool_arguments,
  dependencies: [test_support, generators, command_parts, threads],
)
test('pipeline', pipeline_tests)

# For the corpus checks. It sees only what a user of the library sees.
executable(
  'copy-modules',
  '../vulkan/api/copy_modules.c',
  '../vulkan/api/copy_shader.c',
  dependencies: weft_dep,
)

test(
  'code-digest',
  python,
  args: [files('code_digest_test.py'), files('../../pipeline/generate_code_digest.py')],
)
