// A hint to the processor, for the walks that see every instruction.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

// Program order mostly follows the order in memory, so a walk over a shader that is larger than the
// cache can ask for what lies `distance` instructions on. The address may lie outside the shader.
inline void prefetch(const Shader &shader, Value v, int32_t distance) {
  constexpr uint32_t cached_instructions = 4096;
  if (shader.value_bound() <= cached_instructions) [[likely]]
    return;
  const uintptr_t address =
      reinterpret_cast<uintptr_t>(&shader[v]) + distance * sizeof(Instruction);
  __builtin_prefetch(std::bit_cast<const void *>(address));
}

} // namespace weft::opt
