lower_tests = executable(
  'lower-tests',
  'back_end/back_end_test.cpp',
  'descriptors/layout_test.cpp',
  'memory/robustness_test.cpp',
  'passes_test.cpp',
  'targets/targets_test.cpp',
  'texture/matrix_test.cpp',
  'texture/robustness_test.cpp',
  'texture/rules_test.cpp',
  'texture/values_test.cpp',
  dependencies: [test_support, command_parts],
)
test('lower', lower_tests, timeout: 120)

# The reference computes with __int128, and with a long double that holds every 64-bit integer.
if not cpp.has_type('__int128') or cpp.sizeof('long double') <= 8
  subdir_done()
endif
# Unlike other test code, this is compiled with optimization: it runs a billion steps.
host_arithmetic = static_library(
  'host-arithmetic',
  'alu/host_arithmetic.cpp',
  'alu/host_program.cpp',
  'alu/operands.cpp',
  override_options: together,
  dependencies: weft_internal,
)
arithmetic_tests = executable(
  'arithmetic-tests',
  'alu/arithmetic_test.cpp',
  link_with: host_arithmetic,
  dependencies: test_support,
)
test('arithmetic', arithmetic_tests, timeout: 300)
