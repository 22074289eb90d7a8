library_sources += files('stage.cpp')
