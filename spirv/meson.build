grammar_inc = custom_target(
  output: 'grammar.inc',
  command: [python, files('generate_grammar.py'), spirv_grammar_dir, '@OUTPUT@'],
)

library_sources += grammar_inc
library_sources += files(
  'grammar.cpp',
)
subdir('write')
