library_sources += files(
  'access.cpp',
  'cube.cpp',
  'filter.cpp',
  'format.cpp',
  'image.cpp',
  'level.cpp',
  'storage.cpp',
  'texture.cpp',
  'ycbcr.cpp',
)
