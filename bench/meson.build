spirv_cross = cpp.find_library(
  'spirv-cross-core', has_headers: 'spirv_cross/spirv_parser.hpp', required: false,
)

executable(
  'weft-bench',
  files('corpus.cpp', 'peers.cpp', 'speed.cpp'),
  cpp_args: spirv_cross.found() ? ['-DWEFT_HAS_SPIRV_CROSS'] : [],
  dependencies: [weft_internal, benchmark_dep, spirv_tools_opt, spirv_cross],
)

cost = static_library('cost', 'cost.cpp', dependencies: generators)
executable('weft-growth', 'growth.cpp', link_with: cost, dependencies: [generators, fmt])
executable('weft-limits', 'limits.cpp', link_with: cost, dependencies: [generators, fmt])
