test('reflect', executable('reflect-tests', 'reflect_test.cpp', dependencies: test_support))
