// Visits operands without a branch on their number, for the walks that see every instruction.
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

} // namespace weft::opt
