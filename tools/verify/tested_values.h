// Finds the values of specialization constants that a module tests for.
#pragma once

#include <weft/spirv.h>

#include <vector>

namespace weft::tools {

// Values for integer constants, the most telling first: each literal that a constant is compared
// with, switched on or masked with, and then the neighbours of those. `words` must be a module that
// has been read.
std::vector<Specialization> find_tested_values(std::span<const uint32_t> words);

} // namespace weft::tools
