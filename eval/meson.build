subdir('sampler')
