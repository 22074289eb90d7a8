subdir('opt')
subdir('targets')
subdir('texture')
library_sources += files('pipeline.cpp')
