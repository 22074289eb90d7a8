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

// Keys that count up, as indices do, go to neighbouring slots in runs, so that a large table
// misses the cache once for each run. A table that uses this probes in steps of `run_step`.
inline constexpr uint32_t run_length = 64;
inline constexpr uint32_t run_step = run_length + 1;
constexpr uint64_t mix_in_runs(uint64_t state, uint32_t key) {
  return mix(state, key / run_length) + key % run_length;
}

} // namespace weft
