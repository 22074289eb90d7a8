// Other programs' work on one module. Each returns false where it refuses the module.
#pragma once

#include <cstdint>
#include <span>

namespace weft::bench {

// SPIRV-Tools' spvBinaryParse with an empty callback: the baseline.
bool khronos_parse(std::span<const uint32_t> words);
// spirv-opt with the passes that are like Weft's, and no validation.
bool khronos_optimize(std::span<const uint32_t> words);
#ifdef WEFT_HAS_SPIRV_CROSS
bool cross_parse(std::span<const uint32_t> words);
#endif

} // namespace weft::bench
