# Finds SPIRV-Tools for the command and the benchmarks. Few systems have one that is recent enough,
# so its wrap is also tried for a part that is `auto` and lacks nothing else.

users = []
foreach part : ['tools', 'bench']
  users += wanted[part].allowed() and missing[part] == [] ? part : []
endforeach
if users == []
  subdir_done()
endif

spirv_tools = dependency('SPIRV-Tools-shared', version: '>=2026.2', required: false)
spirv_tools_opt = dependency('SPIRV-Tools', version: '>=2026.2', required: false)
if not spirv_tools_opt.found()
  cmake = import('cmake')
  cmake_options = cmake.subproject_options()
  cmake_options.set_install(false)
  cmake_options.set_override_option('werror', 'false')
  # Meson drops an include folder that lies in another wrap.
  cmake_options.append_compile_args('cpp', '-I' + spirv_include_dir)
  cmake_options.add_cmake_defines({
    'CMAKE_POSITION_INDEPENDENT_CODE': true,
    'SPIRV-Headers_SOURCE_DIR': spirv_include_dir / '..',
    'SPIRV_SKIP_EXECUTABLES': true,
    'SPIRV_SKIP_TESTS': true,
    'SPIRV_WERROR': false,
  })
  built_tools = cmake.subproject(
    'spirv-tools',
    options: cmake_options,
    required: wanted['tools'].enabled() or wanted['bench'].enabled(),
  )
  if built_tools.found()
    spirv_tools = built_tools.dependency('SPIRV-Tools-static')
    spirv_tools_opt = built_tools.dependency('SPIRV-Tools-opt')
  else
    foreach part : users
      missing += {part: ['SPIRV-Tools 2026.2']}
    endforeach
  endif
elif not spirv_tools.found()
  spirv_tools = spirv_tools_opt
endif
