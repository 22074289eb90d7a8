library_sources += files('stage.cpp')
library_sources += files('verify_target.cpp')

# With this folder in VK_LAYER_PATH, the loader finds the layer that was built here.
if with_layer
  configure_file(
    input: 'layer/manifest.json.in',
    output: 'VkLayer_weft.json',
    configuration: {'LIBRARY': './layer/libVkLayer_weft.so'},
  )
endif
