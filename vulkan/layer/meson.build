layer_exports = meson.current_source_dir() / 'exports.map'
layer = shared_library(
  'VkLayer_weft',
  'chains.cpp',
  'device.cpp',
  'dispatch.cpp',
  'device_features.cpp',
  'driver.cpp',
  'layouts.cpp',
  'pipelines.cpp',
  'settings.cpp',
  'translate.cpp',
  dependencies: [weft_internal, threads],
  gnu_symbol_visibility: 'inlineshidden',
  # Never unloaded, so that its tables are made once.
  link_args: cpp.get_supported_link_arguments(
    '-Wl,--version-script=' + layer_exports, '-Wl,-z,nodelete',
  ),
  link_depends: layer_exports,
  install: install_library,
)
layer_folder = meson.project_build_root() / 'vulkan'

# The path is relative, so that an installation can be moved.
manifest_folder = get_option('prefix') / get_option('datadir') / 'vulkan' / 'explicit_layer.d'
configure_file(
  input: 'manifest.json.in',
  output: 'VkLayer_weft.json',
  configuration: {
    'LIBRARY': run_command(
      python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
      get_option('prefix') / get_option('libdir'), manifest_folder,
      check: true,
    ).stdout().strip() / 'libVkLayer_weft.so',
  },
  install: install_library,
  install_dir: manifest_folder,
)
