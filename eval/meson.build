subdir('sampler')
subdir('interpreter')
subdir('verify')
library_sources += files('make_up_inputs.cpp', 'run.cpp')
