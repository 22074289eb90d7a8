robustness_tests = executable(
  'robustness-tests',
  'limits_test.cpp',
  'program_test.cpp',
  dependencies: [test_support, generators, threads],
)
test('robustness', robustness_tests, timeout: 120)
