// Copy propagation: the rules that see through composites, casts and constant conditions.
#pragma once

#include <weft/op_properties.h>
#include <weft/shader.h>

namespace weft::opt {

// Returns a value that `v` equals, or else none; `v` may then have been rewritten in place.
// No rule makes an instruction, or changes a result by a single bit.
Value apply_identities(Shader &shader, Value v);

// False where no rule can apply, which is cheaper to see here.
inline bool may_have_identity(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::extract)
    return is_between(shader.op(shader.operand(v, 0)), Op::construct, Op::shuffle);
  return is_move(op) || is_logic(op) || op == Op::deref_cast || op == Op::address_of;
}

} // namespace weft::opt
