library_sources += files(
  'alias.cpp',
  'divergence.cpp',
  'dot.cpp',
  'feedback.cpp',
  'info.cpp',
  'locations.cpp',
  'pointer_roots.cpp',
  'push_constants.cpp',
  'regions.cpp',
  'resources.cpp',
  'type_layout.cpp',
  'uses.cpp',
)
