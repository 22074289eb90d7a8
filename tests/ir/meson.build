ir_tests = executable(
  'ir-tests',
  'core_test.cpp',
  'edit_test.cpp',
  'forms_test.cpp',
  'pattern_test.cpp',
  dependencies: test_support,
)
test('ir', ir_tests, timeout: 120)
