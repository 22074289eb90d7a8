test(
  'writer',
  executable('writer-tests', 'exits_test.cpp', 'writer_test.cpp', dependencies: test_support),
)
