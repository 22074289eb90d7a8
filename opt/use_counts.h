// Counts of uses, for passes that keep them up to date as they edit.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

// How often each value is an operand. The jumps that name a construct count as its uses.
inline ValueMap<uint32_t> count_uses(const Shader &shader) {
  ValueMap<uint32_t> uses(shader);
  for (const Value v : shader.walk()) {
    for (const Value operand : shader.operands(v))
      ++uses[operand];
  }
  return uses;
}

} // namespace weft::opt
