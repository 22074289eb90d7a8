# Finds what Weft builds with, and decides which parts are built. What the library or an enabled
# part needs comes from its wrap if it is missing. A part that is `auto` is left out instead.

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

wrap_options = ['default_library=static', 'warning_level=0', 'werror=false']
json = dependency('nlohmann_json', default_options: wrap_options)
# Used with XXH_INLINE_ALL, so there is nothing to link.
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
library_headers = [spirv_headers, vulkan_headers, json, xxhash]

threads = dependency('threads')

for_linux = host_machine.system() == 'linux'
wanted = {}
foreach part : ['tools', 'layer', 'tests', 'bench']
  wanted += {part: get_option(part).disable_auto_if(meson.is_subproject())}
endforeach
# The tests drive the command and the layer.
if wanted['tests'].enabled()
  wanted += {'tools': wanted['tests'], 'layer': for_linux ? wanted['tests'] : wanted['layer']}
endif
foreach part : ['layer', 'bench']
  linux_only = 'the @0@ option needs Linux'.format(part)
  wanted += {part: wanted[part].require(for_linux, error_message: linux_only)}
endforeach

# These wraps build only what Weft needs. They have no [provide] section, or a parent project that
# asks for the whole library would get them too.
cut_down = {
  'icu-uc': {'fallback': ['icu', 'icu_uc']},
  'libxml-2.0': {'fallback': ['libxml2', 'libxml2']},
  'vulkan': {'fallback': ['vulkan-loader', 'vulkan_loader']},
}
found = {}
missing = {}
foreach part, names : {
  'tools': ['CLI11', 'fmt', 'zlib', 'libpng', 'icu-uc', 'libxml-2.0'],
  'layer': [],
  'tests': ['gtest_main', 'gmock'],
  'bench': ['benchmark', 'fmt'],
}
  missing += {part: []}
  foreach name : wanted[part].allowed() ? names : []
    fallback = wanted[part].enabled() ? cut_down.get(name, {}) : {}
    found += {
      name: dependency(name, required: wanted[part], default_options: wrap_options, kwargs: fallback),
    }
    if not found[name].found()
      missing += {part: missing[part] + name}
    endif
  endforeach
endforeach

subdir('spirv_tools')

built = {}
foreach part, names : missing
  if part == 'tests' and not built['tools']
    names += 'the command'
  endif
  built += {part: wanted[part].allowed() and names == []}
  left_out = wanted[part].allowed() ? 'left out; needs ' + ', '.join(names) : 'left out'
  summary(part, built[part] ? 'built' : left_out, section: 'Parts')
endforeach
with_tools = built['tools']
with_layer = built['layer']
with_tests = built['tests']
with_bench = built['bench']

if with_tools or with_bench
  fmt = found['fmt'].as_system()
endif

if with_tools
  cli11 = found['CLI11'].as_system()
  libpng = found['libpng']
  icu = found['icu-uc'].as_system()
  libxml2 = found['libxml-2.0'].as_system()
  zlib = found['zlib']
endif

with_driver_tests = false
if with_tests
  gtest = found['gtest_main']
  # Optimizing the tests' own code takes far longer than it saves.
  if get_option('optimization') in ['2', '3'] or get_option('b_sanitize') != 'none'
    gtest = declare_dependency(dependencies: gtest, compile_args: '-O0')
  endif
  gmock = found['gmock']
  if with_layer
    loader = dependency(
      'vulkan',
      required: wanted['tests'],
      default_options: wrap_options,
      kwargs: wanted['tests'].enabled() ? cut_down['vulkan'] : {},
    )
    # The loader may be older than the headers, which therefore come first.
    vulkan_loader = declare_dependency(dependencies: [vulkan_headers, loader])
    with_driver_tests = loader.found()
  endif
  left_out = 'left out; needs ' + (with_layer ? 'the Vulkan loader' : 'the layer')
  summary('tests on a driver', with_driver_tests ? 'built' : left_out, section: 'Parts')
endif

if with_bench
  benchmark_dep = found['benchmark']
endif
