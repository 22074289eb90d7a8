// What the walks that see every instruction do for speed.
#pragma once

#include "ir/internals.h"

namespace weft::opt {

// Calls `visit` on the first and the last, even where they are one, and then on those between.
// Most instructions have one operand or two, in no order that a processor could predict.
template <class T, class Visit>
[[gnu::always_inline]] inline void visit_each(std::span<T> operands, Visit visit) {
  if (operands.empty()) [[unlikely]]
    return;
  visit(operands.front());
  visit(operands.back());
  for (size_t i = 1; i + 1 < operands.size(); ++i)
    visit(operands[i]);
}

// Program order mostly follows the order in memory, so a walk over a shader that is larger than the
// cache can ask for what lies `distance` instructions on.
inline void look_ahead(const Shader &shader, Value v, int32_t distance) {
  const uintptr_t address =
      reinterpret_cast<uintptr_t>(&shader[v]) + distance * sizeof(Instruction);
  __builtin_prefetch(std::bit_cast<const void *>(address)); // which may lie outside the shader
}

} // namespace weft::opt
