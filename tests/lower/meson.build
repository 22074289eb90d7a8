lower_tests = executable(
  'lower-tests',
  'descriptors/layout_test.cpp',
  'memory/robustness_test.cpp',
  'passes_test.cpp',
  'targets/targets_test.cpp',
  'texture/matrix_test.cpp',
  'texture/robustness_test.cpp',
  'texture/rules_test.cpp',
  'texture/values_test.cpp',
  dependencies: [test_support, command_parts],
)
test('lower', lower_tests, timeout: 120)
