library_sources += files(
  'algebra.cpp',
  'copy_propagation.cpp',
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
