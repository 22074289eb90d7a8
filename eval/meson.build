subdir('sampler')
subdir('interpreter')
library_sources += files('run.cpp')
