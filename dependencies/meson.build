# Finds what Weft builds with. A Khronos package that is missing or too old comes from its wrap.

# SPIRV-Headers' version number never changes, so its age is told by a recent name.
spirv_headers = dependency('SPIRV-Headers', required: false, allow_fallback: false)
if spirv_headers.found() and cpp.has_header_symbol(
  'spirv/unified1/spirv.h', 'SpvCapabilityDescriptorHeapEXT', dependencies: spirv_headers,
)
  spirv_include_dir = spirv_headers.get_variable(
    pkgconfig: 'includedir', cmake: 'PACKAGE_INCLUDE_DIRS', internal: 'includedir',
  )
else
  spirv_headers = subproject('spirv-headers').get_variable('spirv_headers')
  spirv_include_dir = spirv_headers.get_variable('includedir')
endif
spirv_grammar_dir = spirv_include_dir / 'spirv' / 'unified1'

# Vulkan-Headers has no pkg-config file. It is on the system's path or beside SPIRV-Headers.
if cpp.has_header_symbol('vulkan/vulkan_core.h', 'VK_VERSION_1_4', dependencies: spirv_headers)
  vulkan_headers = spirv_headers
else
  vulkan_headers = subproject('vulkan-headers').get_variable('vulkan_headers')
endif

json = dependency('nlohmann_json')
# Used with XXH_INLINE_ALL, so there is nothing to link.
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
library_headers = [spirv_headers, vulkan_headers, json, xxhash]

threads = dependency('threads')

if with_tools or with_bench
  spirv_tools = dependency('SPIRV-Tools-shared', version: '>=2026.2', required: false)
  spirv_tools_opt = dependency('SPIRV-Tools', version: '>=2026.2', required: false)
  if not spirv_tools_opt.found()
    cmake = import('cmake')
    cmake_options = cmake.subproject_options()
    cmake_options.set_install(false)
    cmake_options.add_cmake_defines({
      'CMAKE_POSITION_INDEPENDENT_CODE': true,
      'SPIRV-Headers_SOURCE_DIR': spirv_include_dir / '..',
      'SPIRV_SKIP_EXECUTABLES': true,
      'SPIRV_SKIP_TESTS': true,
      'SPIRV_WERROR': false,
    })
    built_tools = cmake.subproject('spirv-tools', options: cmake_options)
    spirv_tools = built_tools.dependency('SPIRV-Tools-static')
    spirv_tools_opt = built_tools.dependency('SPIRV-Tools-opt')
  elif not spirv_tools.found()
    spirv_tools = spirv_tools_opt
  endif

  cli11 = dependency('CLI11')
  fmt = dependency('fmt')
  libpng = dependency('libpng')
endif

if with_tools
  icu = dependency('icu-uc', include_type: 'system')
  libxml2 = dependency('libxml-2.0', include_type: 'system')
  zlib = dependency('zlib')
endif

if with_tests
  gtest = dependency('gtest', main: true)
  # Optimizing the tests' own code takes far longer than it saves.
  if get_option('optimization') in ['2', '3'] or get_option('b_sanitize') != 'none'
    gtest = declare_dependency(dependencies: gtest, compile_args: '-O0')
  endif
  gmock = dependency('gmock')
  # The loader may be older than the headers, which therefore come first.
  vulkan_loader = declare_dependency(dependencies: [vulkan_headers, dependency('vulkan')])
endif

if with_bench
  benchmark_dep = dependency('benchmark')
endif
