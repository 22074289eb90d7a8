texture_tests = executable(
  'texture-tests',
  'rules_test.cpp',
  'targets_test.cpp',
  'values_test.cpp',
  dependencies: test_support,
)
test('textures', texture_tests)
