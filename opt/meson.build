library_sources += files(
  'algebra.cpp',
  'dead_code.cpp',
  'identities.cpp',
  'inline.cpp',
  'invariance.cpp',
  'local_slots.cpp',
  'optimize.cpp',
  'promote.cpp',
  'simplify.cpp',
  'split.cpp',
)
