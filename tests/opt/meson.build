test('optimizer', executable('optimizer-tests', 'opt_test.cpp', dependencies: test_support))
test('rules', executable('rules-tests', 'rules_test.cpp', dependencies: test_support), timeout: 300)
