project(
  'weft',
  'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  subproject_dir: 'third_party',
  default_options: [
    'cpp_std=c++20',
    'c_std=c11',
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=2',
  ],
)

cpp = meson.get_compiler('cpp')
python = find_program('python3')
add_project_arguments(
  # Folding and the interpreter must round as the source says, on every machine.
  cpp.get_supported_arguments('-ffp-contract=off', '-Wno-init-list-lifetime'),
  language: 'cpp',
)
if get_option('b_sanitize').contains('address')
  add_project_arguments('-DWEFT_KEEP_NO_BLOCKS', language: 'cpp')
endif

public_includes = include_directories('include')
private_includes = include_directories('include', '.')

spirv_headers = dependency('SPIRV-Headers')
spirv_tools = dependency('SPIRV-Tools-shared', 'SPIRV-Tools')

# Each folder adds its files to this.
library_sources = []
subdir('ir')
subdir('spirv')
subdir('lower')

weft_static = static_library(
  'weft',
  library_sources,
  include_directories: private_includes,
  dependencies: spirv_headers,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)
# For the command, the layer, the tests and the benchmark, which may use private headers.
weft_internal = declare_dependency(
  link_with: weft_static,
  include_directories: private_includes,
  dependencies: spirv_headers,
)

subdir('tests')
