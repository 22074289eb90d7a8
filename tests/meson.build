subdir('support')

subdir('ir')
subdir('spirv')
