optimizer_tests = executable(
  'optimizer-tests',
  'combining_rules_test.cpp',
  'constant_division_test.cpp',
  'link_test.cpp',
  'opt_test.cpp',
  'rules_test.cpp',
  dependencies: test_support,
)
test('optimizer', optimizer_tests, timeout: 300)
