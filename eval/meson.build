subdir('sampler')
subdir('interpreter')
subdir('verify')
library_sources += files('run.cpp')
