# The files of `weft run`, apart so that the interpreter's tests can be written in them.
weft_run = declare_dependency(
  link_with: static_library(
    'weft-run',
    'buffers.cpp',
    'images.cpp',
    'inputs.cpp',
    'interface.cpp',
    'json_output.cpp',
    'json_values.cpp',
    'made_up_inputs.cpp',
    'outputs.cpp',
    'picture.cpp',
    cpp_args: tool_arguments,
    override_options: together,
    dependencies: [weft_input, libpng],
  ),
  dependencies: [weft_input, libpng],
)
