driver_tests = executable(
  'driver-tests',
  'api_test.cpp',
  'api_vulkan_test.cpp',
  'passes_test.cpp',
  dependencies: [test_support, generators, command_parts],
)
test('driver', driver_tests)

test(
  'examples',
  python,
  args: [
    files('examples_test.py'),
    weft_command,
    front_end_example,
    custom_pass_example,
    files('../../../examples/shadow.frag.spvasm'),
  ],
)

test(
  'code-digest',
  python,
  args: [files('code_digest_test.py'), files('../../../pipeline/generate_code_digest.py')],
)
