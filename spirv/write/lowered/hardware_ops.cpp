// Models the ops that hardware has and Vulkan's SPIR-V does not.
//
//   frcp x    ->    fdiv 1, x                b: u32 = ballot p    ->    extract (ballot p) index=0
#include "spirv/write/lowered/lowered.h"

namespace weft::spirv::write {

namespace {

// Bounds checks and array lengths saturate, which SPIR-V can do only with a vendor's extension.
Value saturate(Builder &b, Op op, Type type, Value x, Value y) {
  const Value room = op == Op::uadd_sat ? b.emit(Op::inot, type, {x}) : x;
  const Value step = b.emit(Op::umin, type, {y, room});
  return b.emit(op == Op::uadd_sat ? Op::iadd : Op::isub, type, {x, step});
}

Value model_op(Builder &b, Value v) {
  const Shader &shader = b.shader();
  const Op op = shader.op(v);
  const Type type = shader.type(v);
  const Value x = shader.operand(v, 0);
  if (op == Op::frcp)
    return b.emit(Op::fdiv, type, {b.real(type, 1), x}, shader.attrs(v));
  if (op == Op::fsat)
    return b.emit(Op::nclamp, type, {x, b.real(type, 0), b.real(type, 1)}, shader.attrs(v));
  if (op == Op::ballot)
    return b.leading(b.emit(op, type.vector(4), {x}), type.components());
  return saturate(b, op, type, x, shader.operand(v, 1));
}

} // namespace

bool is_hardware_op(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  return op == Op::frcp || op == Op::fsat || (op == Op::ballot && shader.type(v).components() < 4);
}

void model_hardware_ops(Shader &shader) {
  Builder b(shader);
  for (const Value v : shader.walk()) {
    if (!is_hardware_op(shader, v) && shader.op(v) != Op::uadd_sat && shader.op(v) != Op::usub_sat)
      continue;
    b.before(v);
    shader.replace(v, model_op(b, v));
  }
}

} // namespace weft::spirv::write
