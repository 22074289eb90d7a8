vulkan_tests = executable(
  'vulkan-tests',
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
  # Vulkan's structures are meant to be zero wherever nothing is said.
  cpp_args: ['-DWEFT_LAYER_FOLDER="@0@"'.format(layer_folder), '-Wno-missing-field-initializers'],
  override_options: together,
  dependencies: [test_support, vulkan_loader, threads],
)
# The driver keeps memory until the program ends, which LeakSanitizer would report.
test('vulkan', vulkan_tests, depends: layer, env: {'LSAN_OPTIONS': 'detect_leaks=0'}, timeout: 180)
