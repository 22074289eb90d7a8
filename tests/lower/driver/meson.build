driver_tests = executable(
  'driver-tests',
  'api_test.cpp',
  'passes_test.cpp',
  objects: weft_command.extract_objects('driver/json.cpp'),
  dependencies: [test_support, generators, weft_input],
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
