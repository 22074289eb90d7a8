subdir('support')

subdir('ir')
subdir('spirv')
subdir('lower/texture')
