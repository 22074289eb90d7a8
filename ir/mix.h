// The hash step of the IR's small open-addressed tables.
#pragma once

#include <cstdint>

namespace weft {

// Take a table's index from the result's low bits.
constexpr uint64_t mix(uint64_t state, uint64_t word) {
  const uint64_t product = (state ^ word) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

} // namespace weft
