optimizer_tests = executable(
  'optimizer-tests',
  'opt_test.cpp',
  'rules_test.cpp',
  dependencies: test_support,
)
test('optimizer', optimizer_tests, timeout: 300)
