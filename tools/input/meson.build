input_dependencies = [weft_system, fmt, icu, libxml2, zlib]

# The parsers of everything that the command reads, apart so that the fuzzers can link them.
input_library = static_library(
  'weft-input',
  'amber_scanner.cpp',
  'amber_script.cpp',
  'archive.cpp',
  'archive_records.cpp',
  'archive_sources.cpp',
  'container.cpp',
  'detect.cpp',
  'encoding.cpp',
  'files.cpp',
  'includes.cpp',
  'log.cpp',
  'paths.cpp',
  'printable.cpp',
  'source.cpp',
  'text.cpp',
  'vk_script.cpp',
  'word_list.cpp',
  cpp_args: tool_arguments,
  override_options: together,
  dependencies: input_dependencies,
)
weft_input = declare_dependency(link_with: input_library, dependencies: input_dependencies)
