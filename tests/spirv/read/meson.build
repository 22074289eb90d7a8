vulkan_registry = spirv_include_dir / '..' / 'share' / 'vulkan' / 'registry' / 'vk.xml'
test(
  'spirv',
  executable(
    'spirv-tests',
    'graphs_test.cpp',
    'reader_test.cpp',
    cpp_args: '-DWEFT_VULKAN_REGISTRY="@0@"'.format(vulkan_registry),
    dependencies: test_support,
  ),
)
