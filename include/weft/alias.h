// Whether two accesses may touch the same memory.
#pragma once

#include <weft/effects.h>

namespace weft {

enum class Alias : uint8_t {
  no,   // they have no byte in common
  may,  // nothing is known
  must, // they have just the same bytes
};

// Compares any two instructions, before or after memory and I/O are lowered. A value that both use
// is taken to be the same in both, so in a loop the answer is about one trip.
//
// Two storage buffers or storage images may be bound to the same memory, unless one of the
// variables is `restrict`. Lowering loses some of the proof: it then takes flat slots to tell two
// such variables apart, and constant offsets to tell apart two variables in shared or scratch
// memory.
WEFT_API Alias alias(const Shader &shader, Value a, Value b);

inline bool may_alias(const Shader &shader, Value a, Value b) {
  return alias(shader, a, b) != Alias::no;
}

} // namespace weft
