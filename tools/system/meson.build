weft_system = declare_dependency(
  link_with: static_library(
    'weft-system',
    for_windows ? 'windows.cpp' : 'posix.cpp',
    cpp_args: tool_arguments,
    dependencies: weft_internal,
  ),
  dependencies: weft_internal,
)

# The manifest makes UTF-8 the encoding of the command's arguments and of the names of files.
command_resources = []
if for_windows
  command_resources = import('windows').compile_resources('weft.rc', depend_files: 'weft.manifest')
endif
