// The hash step of the IR's small open-addressed tables.
#pragma once

#include <cstdint>

namespace weft {

class Context;

// Take a table's index from the result's low bits.
constexpr uint64_t mix(uint64_t state, uint64_t word) {
  const uint64_t product = (state ^ word) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

// The first state for a table's hash. Input cannot know it, and so cannot choose keys that collide.
// No result may depend on the order of a table's slots.
inline uint64_t hash_seed(const Context &context) { return reinterpret_cast<uintptr_t>(&context); }

} // namespace weft
