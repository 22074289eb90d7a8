// Folds an op into a select of constants, and factors a common op out of a select.
#include "opt/arithmetic/selects.h"

namespace weft::opt {

namespace {

bool selects_constants(const Shader &shader, Value v) {
  return shader.op(v) == Op::select && shader.op(shader.operand(v, 1)) == Op::constant &&
         shader.op(shader.operand(v, 2)) == Op::constant;
}

//   f(p ? 1 : 2, 3)    ->    p ? f(1, 3) : f(2, 3)
bool fold_into_select(RewriteWalk &walk, Value v) {
  Builder &b = walk.builder();
  const Shader &shader = b.shader();
  const Operands operands = shader.operands(v);
  Value condition;
  for (const Value operand : operands) {
    if (selects_constants(shader, operand) &&
        (!condition || condition == shader.operand(operand, 0)))
      condition = shader.operand(operand, 0);
    else if (shader.op(operand) != Op::constant)
      return false;
  }
  if (!condition)
    return false;
  const auto result_for = [&](uint32_t choice) {
    Value chosen[4];
    for (uint32_t i = 0; i < operands.size(); ++i)
      chosen[i] =
          shader.is_constant(operands[i]) ? operands[i] : shader.operand(operands[i], choice);
    return walk.emit(shader.op(v), shader.type(v), std::span(chosen, operands.size()),
                     shader.attrs(v));
  };
  const Value if_true = result_for(1);
  const Value if_false = result_for(2);
  const bool has_folded = shader.is_constant(if_true) && shader.is_constant(if_false);
  // A bitcast is free, and the select that takes its place is not. It pays only if the old one
  // goes.
  return walk.offer(b.select(condition, if_true, if_false), has_folded ? 0 : INT32_MIN);
}

//   p ? x : undef    ->    x
bool skip_undefined_choice(RewriteWalk &walk, Value v) {
  const Shader &shader = walk.builder().shader();
  for (const uint32_t choice : {1, 2}) {
    if (shader.op(shader.operand(v, choice)) == Op::undef)
      return walk.offer(shader.operand(v, 3 - choice));
  }
  return false;
}

//   p ? f(x, z) : f(y, z)    ->    f(p ? x : y, z)
bool factor_out_of_select(RewriteWalk &walk, Value v) {
  Builder &b = walk.builder();
  Shader &shader = b.shader();
  const Value model = shader.operand(v, 1);
  const std::optional<OperandDifference> difference =
      differ_in_one_operand(shader, model, shader.operand(v, 2));
  if (!difference || (shader.op(model) == Op::bitcast && !walk.is_private(model)))
    return false;
  const Value chosen = b.select(shader.operand(v, 0), difference->first, difference->second);
  const Value result = b.copy(model);
  shader.set_operand(result, difference->index, chosen);
  return walk.offer(result, shader.op(model) == Op::bitcast ? 0 : -1);
}

} // namespace

std::optional<OperandDifference> differ_in_one_operand(const Shader &shader, Value a, Value b) {
  const Op op = shader.op(a);
  if ((!is_componentwise(op) && op != Op::select && op != Op::bitcast) || shader.op(b) != op ||
      shader.attrs(a) != shader.attrs(b) || shader.type(a) != shader.type(b))
    return std::nullopt;
  const Operands first = shader.operands(a);
  const Operands second = shader.operands(b);
  for (uint32_t exchange = 0; exchange < (shader.is(a, Trait::commutative) ? 2 : 1); ++exchange) {
    OperandDifference found = {};
    uint32_t count = 0;
    for (uint32_t i = 0; i < first.size(); ++i) {
      if (first[i] != second[i ^ exchange]) {
        found = {i, first[i], second[i ^ exchange]};
        ++count;
      }
    }
    // A constant divisor is worth more than the op that would be saved.
    if (count == 1 && shader.type(found.first) == shader.type(found.second) &&
        shader.type(found.first).is_scalar() && !is_in(op, OpFamily::division))
      return found;
  }
  return std::nullopt;
}

bool combine_with_selects(RewriteWalk &walk, Value v) {
  const Op op = walk.builder().shader().op(v);
  if (op == Op::select)
    return skip_undefined_choice(walk, v) || factor_out_of_select(walk, v);
  return (is_componentwise(op) || op == Op::bitcast) && fold_into_select(walk, v);
}

} // namespace weft::opt
