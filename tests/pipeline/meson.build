# The analyses and the C API are tested on what the pipeline makes, and share its test program.
pipeline_tests = executable(
  'pipeline-tests',
  '../analysis/analysis_test.cpp',
  '../analysis/regions_test.cpp',
  '../vulkan/api/api_pipeline_test.cpp',
  '../vulkan/api/api_test.cpp',
  '../vulkan/api/api_vulkan_test.cpp',
  'cache_test.cpp',
  'manager_test.cpp',
  'pipeline_test.cpp',
  dependencies: [test_support, generators, command_parts],
)
test('pipeline', pipeline_tests)

test(
  'code-digest',
  python,
  args: [files('code_digest_test.py'), files('../../pipeline/generate_code_digest.py')],
)
