subdir('common')

subdir('support')
subdir('ir')
subdir('spirv/read')
subdir('spirv/reflect')
subdir('lower')
subdir('pipeline')
subdir('examples')
if not for_windows
  subdir('fuzz')
endif
subdir('robustness')
if with_driver_tests
  subdir('vulkan')
endif
subdir('tools')
subdir('spirv/write')
subdir('opt')
subdir('eval')
subdir('scripts')
subdir('manual')
