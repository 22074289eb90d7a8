test('optimizer', executable('optimizer-tests', 'opt_test.cpp', dependencies: test_support))
