// The simplifier's rewrites of one instruction: copy propagation, and the identities that need no
// new instruction.
#pragma once

#include <weft/op_properties.h>
#include <weft/shader.h>

namespace weft::opt {

// False where apply_identities() would find nothing, which is cheaper to see here.
inline bool may_have_identity(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::extract) {
    const Op source = shader.op(shader.operand(v, 0));
    return source == Op::construct || source == Op::insert || source == Op::shuffle;
  }
  if (op == Op::isub)
    return shader.operand(v, 0) == shader.operand(v, 1);
  return is_move(op) || is_logic(op) || op == Op::deref_cast || op == Op::address_of;
}

// Returns an existing value or a constant that equals `v`, or `v` itself if it was changed in
// place, or none if nothing changed. It makes no instruction, and changes no bit of a result.
Value apply_identities(Shader &shader, Value v);

} // namespace weft::opt
