generated_headers += custom_target(
  output: 'tables.inc',
  command: [python, files('generate_tables.py'), spirv_grammar_dir, '@OUTPUT@'],
)
library_sources += files(
  'constants.cpp',
  'entry_points.cpp',
  'module_scan.cpp',
  'names.cpp',
  'reflect.cpp',
  'static_use.cpp',
  'types.cpp',
  'variables.cpp',
)
