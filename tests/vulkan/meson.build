vulkan_tests = executable(
  'vulkan-tests',
  '../examples/back_end_test.cpp', # it takes its scripts from this folder
  '../examples/simulator.cpp',
  'harness/bindings.cpp',
  'harness/gpu.cpp',
  'harness/job.cpp',
  'harness/resources.cpp',
  'harness/script.cpp',
  'harness/session.cpp',
  'layer/creation_test.cpp',
  'layer/reporting_test.cpp',
  'layer/settings_test.cpp',
  'layer/witness.cpp',
  'matrix_test.cpp',
  'values_test.cpp',
  cpp_args: [
    tool_arguments,
    '-DWEFT_LAYER_MANIFEST="@0@"'.format(layer_folder / 'VkLayer_weft.json'),
    '-DWEFT_BACK_END="@0@"'.format(back_end_example.full_path()),
    # Vulkan's structures are meant to be zero wherever nothing is said.
    '-Wno-missing-field-initializers',
  ],
  override_options: together,
  dependencies: [test_support, generators, vulkan_loader, threads],
)
# The driver keeps memory until the program ends, which LeakSanitizer would report.
test(
  'vulkan',
  vulkan_tests,
  # The comparisons of values need a driver that computes correctly, and Debian 12's
  # lavapipe for armhf does not.
  args: meson.is_cross_build() ? '--gtest_filter=Layer.*:BackEndExample.*' : [],
  depends: [layer, back_end_example],
  env: {'LSAN_OPTIONS': 'detect_leaks=0'},
  timeout: 180,
)
