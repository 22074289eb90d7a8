test('ir', executable('ir-tests', 'text_test.cpp', dependencies: test_support))
