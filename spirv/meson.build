grammar_inc = custom_target(
  output: 'grammar.inc',
  command: [python, files('generate_grammar.py'), spirv_grammar_dir, '@OUTPUT@'],
)

generated_headers += grammar_inc
library_sources += files(
  'grammar.cpp',
  'inspect.cpp',
  'read/annotations.cpp',
  'read/arithmetic.cpp',
  'read/atomics.cpp',
  'read/capabilities.cpp',
  'read/composites.cpp',
  'read/constants.cpp',
  'read/debug_info.cpp',
  'read/decorations.cpp',
  'read/extended.cpp',
  'read/flow_graph.cpp',
  'read/functions.cpp',
  'read/ids.cpp',
  'read/images.cpp',
  'read/matrices.cpp',
  'read/memory.cpp',
  'read/modes.cpp',
  'read/module_header.cpp',
  'read/opcode_table.cpp',
  'read/outline.cpp',
  'read/phis.cpp',
  'read/pointers.cpp',
  'read/reader.cpp',
  'read/stages.cpp',
  'read/structurizer.cpp',
  'read/subgroups.cpp',
  'read/types.cpp',
  'read/values.cpp',
  'read/variables.cpp',
)
subdir('reflect')
subdir('write')
