texture_tests = executable(
  'texture-tests',
  'matrix_test.cpp',
  'robustness_test.cpp',
  'rules_test.cpp',
  'targets_test.cpp',
  'values_test.cpp',
  dependencies: test_support,
)
test('textures', texture_tests)
