# The C API's names for the IR's numbers.
configure_file(
  input: ['ops.def', 'attributes.def', 'op.h', 'enums.h', 'type.h', 'driver.h',
          'descriptor_callback.h'],
  output: 'weft_enums.h',
  command: [python, files('../../vulkan/generate_enums.py'), '@OUTPUT@', '@INPUT@'],
  install: install_library,
  install_dir: get_option('includedir') / 'weft',
)
