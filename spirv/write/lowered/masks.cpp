// Models the ops on masks with booleans. The masks themselves stay integers, 0 or all ones.
//
//   m = compare_mask a, b operation=flt    ->    c = flt a, b;  m = select c, ~0, 0
//   x = select_mask m, y, z                ->    c = ine m, 0;  x = select c, y, z
#include "spirv/write/lowered/lowered.h"

#include <weft/op_properties.h>

namespace weft::spirv::write {

namespace {

Value mask_from(Builder &b, Value condition, Type type) {
  const Value ones = b.integer(type, -1);
  return b.select(condition, ones, b.integer(type, 0));
}

Value condition_from(Builder &b, Value mask) {
  return b.alu(Op::ine, {mask, b.integer(b.shader().type(mask), 0)});
}

Value model_mask_op(Builder &b, Value v) {
  Shader &shader = b.shader();
  const Operands operands = shader.operands(v);
  const Type type = shader.type(v);
  switch (shader.op(v)) {
  case Op::compare_mask: {
    const Value comparison = b.copy(v);
    shader.set_op(comparison, shader.get(v, attr::operation));
    shader.set_type(comparison, types::boolean.vector(type.components()));
    shader.set(comparison, attr::operation, Op::none);
    return mask_from(b, comparison, type);
  }
  case Op::select_mask:
    return b.emit(Op::select, type, {condition_from(b, operands[0]), operands[1], operands[2]},
                  shader.attrs(v));
  case Op::mask_to_bool:
    return condition_from(b, operands[0]);
  default:
    return mask_from(b, operands[0], type);
  }
}

} // namespace

void model_masks(Shader &shader) {
  Builder b(shader);
  for (const Value v : shader.walk()) {
    if (!is_mask_op(shader.op(v)))
      continue;
    b.before(v);
    shader.replace(v, model_mask_op(b, v));
  }
}

} // namespace weft::spirv::write
