configure_file(
  output: 'version.h',
  configuration: {'WEFT_VERSION': '"@0@"'.format(meson.project_version())},
)
# A source file, since every object of the library is rebuilt when a generated header changes.
code_digest = custom_target(
  output: 'code_digest.cpp',
  depfile: 'code_digest.d',
  command: [
    python,
    files('generate_code_digest.py'),
    '@OUTPUT@',
    '@DEPFILE@',
    files('../meson.build'),
    grammar_inc,
    meson.project_source_root() / 'include',
    meson.project_source_root() / 'support',
    meson.project_source_root() / 'ir',
    meson.project_source_root() / 'analysis',
    meson.project_source_root() / 'spirv',
    meson.project_source_root() / 'opt',
    meson.project_source_root() / 'lower',
    meson.project_source_root() / 'vulkan',
    meson.current_source_dir(),
  ],
)
library_sources += files(
  'cache.cpp',
  'cache_entry.cpp',
  'check_back_end.cpp',
  'info.cpp',
  'link.cpp',
  'pass_functions.cpp',
  'pass_manager.cpp',
  'pass_table.cpp',
  'standard.cpp',
)
