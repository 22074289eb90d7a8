test(
  'spirv',
  executable(
    'spirv-tests',
    'reader_test.cpp',
    dependencies: test_support,
  ),
)
