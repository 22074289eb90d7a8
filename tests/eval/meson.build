test(
  'eval',
  executable(
    'eval-tests',
    'interpreter_test.cpp',
    'sampler_test.cpp',
    'verify_test.cpp',
    dependencies: [test_support, weft_run],
  ),
)
