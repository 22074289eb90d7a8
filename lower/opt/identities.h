// Copy propagation: the rules that see through composites, casts and constant conditions.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

// Returns a value that `v` equals, or else none; `v` may then have been rewritten in place.
// No rule makes an instruction, or changes a result by a single bit.
Value apply_identities(Shader &shader, Value v);

constexpr bool has_identities(Op op) {
  return (op >= Op::construct && op <= Op::bitcast) || (op >= Op::band && op <= Op::bnot) ||
         op == Op::deref_cast || op == Op::address_of;
}

} // namespace weft::opt
