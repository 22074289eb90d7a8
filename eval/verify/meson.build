library_sources += files(
  'difference.cpp',
  'differential_test.cpp',
  'random_environment.cpp',
  'random_images.cpp',
  'verify.cpp',
)
