library_sources += files(
  'writer.cpp',
)
