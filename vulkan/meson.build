configure_file(
  output: 'version.h',
  configuration: {'WEFT_VERSION': '"@0@"'.format(meson.project_version())},
)
library_sources += custom_target(
  output: 'code_digest.h',
  depfile: 'code_digest.d',
  command: [
    python,
    files('generate_code_digest.py'),
    '@OUTPUT@',
    '@DEPFILE@',
    files('../meson.build'),
    grammar_inc,
    meson.project_source_root() / 'include',
    meson.project_source_root() / 'ir',
    meson.project_source_root() / 'spirv',
    meson.project_source_root() / 'lower',
    meson.current_source_dir(),
  ],
)
library_sources += files(
  'api/compile.cpp',
  'api/context.cpp',
  'api/format_classes.cpp',
  'api/layout.cpp',
  'api/texture_state.cpp',
  'api/walk.cpp',
  'cache.cpp',
  'stage.cpp',
  'verify_target.cpp',
)

# With this folder in VK_LAYER_PATH, the loader finds the layer that was built here.
if with_layer
  configure_file(
    input: 'layer/manifest.json.in',
    output: 'VkLayer_weft.json',
    configuration: {'LIBRARY': './layer/libVkLayer_weft.so'},
  )
endif
