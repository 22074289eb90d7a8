library_sources += files(
  'builtin.cpp',
  'exactness.cpp',
  'limits.cpp',
  'read_json.cpp',
  'target.cpp',
  'write_json.cpp',
)
