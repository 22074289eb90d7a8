test('ir', executable('ir-tests', 'core_test.cpp', 'forms_test.cpp', dependencies: test_support))
test('patterns', executable('pattern-tests', 'pattern_test.cpp', dependencies: test_support))
