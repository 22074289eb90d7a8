// Gives residency codes known values, so that a rule can make up one of its own.
//
//   code = residency t            raw = residency t;  code = is_resident(raw) ? 0 : 1
//   residency_and a, b      ->    a | b
//   is_resident code              code == 0
//
// The hardware's codes are opaque. They may pass through params and memory before they are tested,
// so all of a shader's codes change together.
#include "lower/texture/rule.h"

namespace weft::lowering {

void make_residency_plain(Shader &shader) {
  Builder b(shader);
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (op != Op::residency && op != Op::residency_and && op != Op::is_resident)
      continue;
    b.before(v);
    const Value first = shader.operand(v, 0);
    const Type type = shader.type(v);
    if (op == Op::residency) {
      const Value resident = b.emit(Op::is_resident, types::boolean, {b.copy(v)});
      shader.replace(v, b.select(resident, b.integer(type, 0), b.integer(type, 1)));
    } else if (op == Op::residency_and) {
      shader.replace(v, b.emit(Op::ior, type, {first, shader.operand(v, 1)}));
    } else {
      shader.replace(v, b.alu(Op::ieq, {first, shader.zero(shader.type(first))}));
    }
  }
}

} // namespace weft::lowering
