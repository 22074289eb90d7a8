# Lends the build machine's SPIRV-Tools and glslang to a cross build that runs under an emulator, so
# that every platform is tested with the same ones. Only scripts/check-platforms asks for this.

if for_windows # under QEMU, a program can run glslang itself
  executable(
    'glslang',
    'glslang.cpp',
    import('windows').compile_resources(
      '../../tools/system/weft.rc', include_directories: '../../tools/system',
    ),
    include_directories: private_includes,
  )
endif

native_tools = dependency('SPIRV-Tools-shared', version: '>=2026.2', native: true, required: false)
if not native_tools.found()
  subdir_done() # the wrap is built for the platform instead
endif
server = executable(
  'spirv-tools-server',
  'spirv_tools_server.cpp',
  include_directories: private_includes,
  dependencies: native_tools,
  override_options: 'cpp_std=c++20',
  native: true,
)
tools_includes = '-I' + native_tools.get_variable('includedir')
borrowed_tools = declare_dependency(
  link_with: static_library(
    'spirv-tools-client',
    'spirv_tools_client.cpp',
    cpp_args: [tools_includes, '-DWEFT_SERVER="@0@"'.format(server.full_path())],
    include_directories: private_includes,
    link_depends: server,
  ),
  compile_args: tools_includes,
  version: native_tools.version(),
)
meson.override_dependency('SPIRV-Tools-shared', borrowed_tools)
meson.override_dependency('SPIRV-Tools', borrowed_tools)
