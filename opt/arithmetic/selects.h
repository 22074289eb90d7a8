// Moves arithmetic into a select or out of one. These rewrites hold for any op, so no table has
// them.
#pragma once

#include "opt/arithmetic/rewrite_walk.h"

namespace weft::opt {

// Offers the walk its rewrites of the current instruction `v`, and returns whether one was taken.
bool combine_with_selects(RewriteWalk &walk, Value v);

// Two scalar ALU instructions that are alike but for one operand, which has one type in both.
struct OperandDifference {
  uint32_t index; // in the first instruction
  Value first;
  Value second;
};
std::optional<OperandDifference> differ_in_one_operand(const Shader &shader, Value a, Value b);

} // namespace weft::opt
