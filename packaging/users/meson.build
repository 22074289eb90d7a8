# A Meson project that uses Weft, installed or as the subproject `weft`.
project('weft-users', 'c', 'cpp', default_options: 'cpp_std=c++20')
weft = dependency('weft', fallback: 'weft')
executable('user-c', 'user.c', dependencies: weft)
executable('user-cpp', 'user.cpp', dependencies: weft)
