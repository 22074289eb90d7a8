library_sources += files(
  'divergence.cpp',
  'dot.cpp',
  'info.cpp',
  'uses.cpp',
)
