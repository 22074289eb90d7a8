if meson.is_cross_build()
  subdir_done()
endif

test('manual-pages', python, args: ['-B', files('test_pages.py')],
     env: {'WEFT': weft_command.full_path()}, depends: weft_command)

# The guides' compiler commands have no flags for sanitizers.
if with_driver_tests and install_library and get_option('b_sanitize') == 'none'
  test(
    'manual-guides',
    python,
    args: ['-B', files('test_guides.py')],
    env: {
      'WEFT': weft_command.full_path(),
      'WEFT_LIBRARY': weft_shared.full_path(),
      'WEFT_GENERATED_HEADERS': meson.project_build_root() / 'include',
      'VK_LAYER_PATH': layer_folder,
    },
    depends: [weft_command, weft_shared, layer],
    timeout: 120,
  )
endif
