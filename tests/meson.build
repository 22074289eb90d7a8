subdir('support')

subdir('ir')
subdir('spirv')
subdir('lower/texture')
subdir('fuzz')
subdir('robustness')
subdir('vulkan')
subdir('tools')
