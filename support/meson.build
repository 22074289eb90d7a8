library_sources += files(
  'checksum.cpp',
  'error.cpp',
  'hash_table.cpp',
  'heap.cpp',
  'suggest.cpp',
)
