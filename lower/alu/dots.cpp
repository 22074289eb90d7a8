// Writes out an integer dot product as products and sums at the width of its result.
//
//   sdot a, b, c    ->    sadd_sat(a.x * b.x + a.y * b.y + ..., c)
//
// Only the last addition saturates: SPIR-V leaves an earlier overflow undefined.
#include "lower/alu/lower_alu.h"

#include "lower/formula.h"

namespace weft::alu_lowering {

Value lower_integer_dot(Builder &b, Value v) {
  const Shader &shader = b.shader();
  const Formula f(b);
  const Op op = shader.op(v);
  const Type type = shader.type(v);
  const Operands operands = shader.operands(v);
  const bool is_packed = shader.type(operands[0]).is_scalar();
  const auto factor = [&](Value operand, uint32_t i, bool is_signed) {
    const Value part =
        is_packed ? f(is_signed ? Op::sshr : Op::ushr, {f(Op::shl, {operand, 24 - 8 * i}), 24})
                  : b.extract(operand, i);
    return f.convert(is_signed ? Op::s2s : Op::u2u, part, type);
  };
  Value sum;
  for (uint32_t i = 0; i < (is_packed ? 4 : shader.type(operands[0]).components()); ++i) {
    const Value product = f(
        Op::imul, {factor(operands[0], i, op != Op::udot), factor(operands[1], i, op == Op::sdot)});
    sum = sum ? f(Op::iadd, {sum, product}) : product;
  }
  if (operands.size() == 2)
    return sum;
  return f(op == Op::udot ? Op::uadd_sat : Op::sadd_sat, {sum, operands[2]});
}

} // namespace weft::alu_lowering
