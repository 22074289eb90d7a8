test('ir', executable('ir-tests', 'core_test.cpp', 'edit_test.cpp', 'forms_test.cpp', dependencies: test_support))
