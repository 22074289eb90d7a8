library_sources += files(
  'coherence.cpp',
  'conventions.cpp',
  'flow.cpp',
  'images.cpp',
  'intrinsics.cpp',
  'memory.cpp',
  'module.cpp',
  'types.cpp',
  'values.cpp',
  'writer.cpp',
)
