# The shared library, and what `meson install` adds to the libraries and programs.

exports = meson.current_source_dir() / 'exports.map'
weft_shared = shared_library(
  'weft',
  link_whole: weft_static,
  link_args: cpp.get_supported_link_arguments('-Wl,--version-script=' + exports),
  link_depends: exports,
  version: meson.project_version(),
  build_by_default: install_library,
  install: install_library,
)

# What `dependency('weft')` gives a parent project: the static library, with nothing to install.
weft_dep = declare_dependency(
  link_with: weft_static,
  include_directories: public_includes,
  compile_args: public_arguments,
  dependencies: vulkan_headers,
  version: meson.project_version(),
)
meson.override_dependency('weft', weft_dep)

if install_library
  install_subdir(
    '../include/weft',
    install_dir: get_option('includedir'),
    exclude_files: 'meson.build',
  )

  import('pkgconfig').generate(
    name: 'Weft',
    filebase: 'weft',
    description: 'Reads SPIR-V into an SSA IR and lowers it for GPUs',
    libraries: ['-L${libdir}', '-lweft'],
    libraries_private: ['-lstdc++', '-lm'],
    extra_cflags: public_arguments,
  )

  cmake_values = {
    'VERSION': meson.project_version(),
    'MAJOR': meson.project_version().split('.')[0],
    'BINDIR': get_option('prefix') / get_option('bindir'),
    'LIBDIR': get_option('prefix') / get_option('libdir'),
    'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
  }
  foreach name : ['WeftConfig.cmake', 'WeftConfigVersion.cmake']
    configure_file(
      input: name + '.in',
      output: name,
      configuration: cmake_values,
      format: 'cmake@',
      install_dir: get_option('libdir') / 'cmake' / 'Weft',
    )
  endforeach
endif

# A SPIRV-Tools from outside the system's folders may not outlive the build, so the installed
# command keeps a private copy and looks for it in command_rpath.
command_rpath = ''
if with_tools and spirv_tools.type_name() == 'pkgconfig'
  spirv_tools_library = spirv_tools.get_variable('libdir') / 'libSPIRV-Tools-shared.so'
  if not spirv_tools_library.startswith('/usr/lib') and import('fs').is_file(spirv_tools_library)
    private_libdir = get_option('prefix') / get_option('libdir') / 'weft'
    install_data(spirv_tools_library, install_dir: private_libdir)
    command_rpath = '$ORIGIN' / run_command(
      python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
      private_libdir, get_option('prefix') / get_option('bindir'),
      check: true,
    ).stdout().strip()
  endif
endif
