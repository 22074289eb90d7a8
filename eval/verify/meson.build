library_sources += files(
  'difference.cpp',
  'seeded_images.cpp',
  'seeded_world.cpp',
  'trial.cpp',
  'verify.cpp',
)
