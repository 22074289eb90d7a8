subdir('support')

subdir('ir')
