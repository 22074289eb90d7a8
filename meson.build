project(
  'weft',
  'c', 'cpp',
  version: '0.2.0',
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
for_windows = host_machine.system() == 'windows'
add_project_arguments(
  # Folding and the interpreter must round as the source says, on every machine.
  cpp.get_supported_arguments('-ffp-contract=off', '-Wno-init-list-lifetime', '-Wno-psabi'),
  language: 'cpp',
)
if for_windows
  # GCC would assume that a call leaves alone the registers that its own copy of an inline function
  # does, but the linker may choose a copy that was compiled with other flags.
  add_project_arguments(cpp.get_supported_arguments('-fno-ipa-ra'), language: 'cpp')
endif
# This changes inline functions of weft/context.h, so users of the library need it too.
public_arguments = get_option('b_sanitize').contains('address') ? ['-DWEFT_KEEP_NO_BLOCKS'] : []
add_project_arguments(public_arguments, language: 'cpp')
if get_option('b_sanitize') != 'none'
  # A report ends the program, and names its lines.
  add_project_arguments(
    cpp.get_supported_arguments('-fno-sanitize-recover=all', '-g1'),
    '-D_GLIBCXX_ASSERTIONS',
    language: ['c', 'cpp'],
  )
endif

public_includes = include_directories('include')
private_includes = include_directories('include', '.')

# This sets with_tools, with_layer, with_tests, with_driver_tests and with_bench by what it finds.
# The library needs headers only: spirv_headers (with spirv_grammar_dir), vulkan_headers, json and
# xxhash. The rest is looked up for the parts that use it: spirv_tools, spirv_tools_opt, cli11, fmt,
# libpng, icu, libxml2, zlib, threads, gtest (with a main), gmock, vulkan_loader and benchmark_dep.
if meson.get_external_property('borrow_tools', false)
  subdir('tests/platforms')
endif
subdir('dependencies')

with_fuzz = with_tests and get_option('fuzz')
# Tracing comparisons would halve the fuzzers' speed, and their mutators know the formats anyway.
fuzz_arguments = with_fuzz ? ['-fsanitize=fuzzer-no-link', '-fno-sanitize-coverage=trace-cmp'] : []
# The command and the larger tests spend their time in the library, so optimizing them fully only
# slows the build.
tool_arguments = fuzz_arguments
if get_option('b_sanitize') != 'none'
  tool_arguments += '-O0'
elif get_option('optimization') in ['2', '3']
  tool_arguments += '-O1'
endif
# For files that would each compile the same heavy library. A plain build still takes them one by one.
together = get_option('buildtype') == 'plain' ? [] : ['unity=on', 'unity_size=16']
install_library = not meson.is_subproject()

# Each folder adds its files to these.
library_sources = []
generated_headers = []
subdir('include/weft')
subdir('support')
subdir('ir')
subdir('analysis')
subdir('spirv')
subdir('opt')
subdir('lower')
subdir('pipeline')
subdir('eval')
subdir('vulkan')

# A sanitized build compiles the files of each folder as one, which halves its time. A release build
# does not, because the library would be 5% slower. Meson's own unity build would join files of
# different folders, whose private names may clash.
library_units = library_sources
if get_option('b_sanitize') != 'none'
  fs = import('fs')
  includes_by_folder = {}
  foreach source : library_sources
    folder = fs.parent(source)
    include = '#include "@0@"\n'.format(meson.global_source_root() / folder / fs.name(source))
    includes_by_folder += {folder: includes_by_folder.get(folder, '') + include}
  endforeach
  library_units = []
  foreach folder, includes : includes_by_folder
    library_units += configure_file(
      input: 'dependencies/unit.cpp.in',
      output: folder.underscorify() + '.cpp',
      configuration: {'INCLUDES': includes},
    )
  endforeach
endif

# Otherwise no exported function could be inlined, since another library might stand in for it.
speed_arguments = cpp.get_supported_arguments('-fno-semantic-interposition')
weft_static = static_library(
  'weft',
  library_units,
  generated_headers,
  code_digest,
  include_directories: private_includes,
  dependencies: library_headers,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  cpp_args: [speed_arguments, fuzz_arguments],
  # A plain build reads each file's own includes, and so shows any that is missing.
  cpp_pch: get_option('buildtype') == 'plain' ? [] : 'dependencies/pch/library.h',
  install: install_library,
)
# For the command, the layer, the tests and the benchmark, which may use private headers.
weft_internal = declare_dependency(
  link_with: weft_static,
  include_directories: private_includes,
  dependencies: library_headers,
)

subdir('packaging')

if with_tools
  subdir('tools/system')
  subdir('tools/input')
  subdir('tools')
endif

if with_layer
  subdir('vulkan/layer')
endif

if with_tests or with_bench
  subdir('tests/generators')
endif

if with_bench
  subdir('bench')
endif

if with_tests
  subdir('examples')
  subdir('tests')
endif
