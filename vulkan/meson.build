library_sources += files(
  'api/analysis.cpp',
  'api/builder.cpp',
  'api/callbacks.cpp',
  'api/compile.cpp',
  'api/context.cpp',
  'api/edit.cpp',
  'api/format_classes.cpp',
  'api/layout.cpp',
  'api/options.cpp',
  'api/passes.cpp',
  'api/pipeline.cpp',
  'api/set_layout.cpp',
  'api/shader_object.cpp',
  'api/texture_state.cpp',
  'api/types.cpp',
  'api/verify.cpp',
  'api/walk.cpp',
  'enums.cpp',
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
