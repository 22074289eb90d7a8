// Computes an instruction whose operands are all constants.
#include <weft/alu.h>
#include <weft/builder.h>
#include <weft/fold.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

namespace weft {

namespace {

// The part of a constant, which makes no instruction.
Value part_of(Shader &shader, Value constant, uint32_t index) {
  return Builder(shader).extract(constant, index);
}

Value fold_insert(Shader &shader, Value v) {
  const uint32_t count = shader.child_count(shader.type(v));
  if (count > UINT16_MAX)
    return {};
  Vec<Value> parts(shader.context());
  for (uint32_t i = 0; i < count; ++i)
    parts.push_back(part_of(shader, shader.operand(v, 0), i));
  parts[shader.get(v, attr::index)] = shader.operand(v, 1);
  return shader.composite(shader.type(v), parts);
}

// Whether the shader has this float control, and it applies to the result of `v`.
bool is_controlled(const Shader &shader, Value v, Mode control) {
  const Type type = shader.type(v);
  return type.is(Kind::float_) && !is_move(shader.op(v)) &&
         shader.has_float_control(control, type.width());
}

Value fold_plain(Shader &shader, Value v, WhenUndefined when_undefined) {
  constexpr uint32_t most_operands = 4;
  const Type type = shader.type(v);
  const Operands operands = shader.operands(v);
  if (!type.is_plain() || operands.size() > most_operands)
    return {};
  size_t total = type.components();
  for (const Value operand : operands)
    total += shader.type(operand).components();
  shader.charge_budget(total);
  Vec<uint64_t> words(shader.context());
  uint64_t *next = words.extend(total);

  AluOperand inputs[most_operands];
  for (uint32_t i = 0; i < operands.size(); ++i) {
    inputs[i] = {shader.type(operands[i]), next};
    for (uint32_t component = 0; component < inputs[i].type.components(); ++component)
      *next++ = shader.constant_bits(operands[i], component).value_or(0);
  }
  Attrs attrs = shader.attrs(v);
  if (is_controlled(shader, v, Mode::rounding_rtz) && attrs.get(attr::rounding) == Rounding::none)
    attrs.set(attr::rounding, Rounding::rtz);
  if (!evaluate_alu(shader.op(v), type, attrs, {inputs, operands.size()}, next) &&
      when_undefined == WhenUndefined::keep_instruction)
    return {};
  if (is_controlled(shader, v, Mode::denorm_flush_to_zero)) {
    for (uint64_t &bits : std::span(next, type.components()))
      bits = flush_denormal(type, bits);
  }

  if (type.is_scalar())
    return shader.constant(type, *next);
  Vec<Value> parts(shader.context());
  for (uint32_t component = 0; component < type.components(); ++component)
    parts.push_back(shader.constant(type.component(), next[component]));
  return shader.composite(type, parts);
}

} // namespace

Value fold_constants(Shader &shader, Value v, WhenUndefined when_undefined) {
  if (!shader.is(v, Trait::alu))
    return {};
  const Operands operands = shader.operands(v);
  for (const Value operand : operands) {
    if (!shader.is_constant(operand) && shader.op(operand) != Op::undef)
      return {};
  }
  const Op op = shader.op(v);
  if (op == Op::extract)
    return part_of(shader, operands[0], shader.get(v, attr::index));
  if (op == Op::insert)
    return fold_insert(shader, v);
  if (op == Op::select && shader.type(operands[0]).is_scalar())
    return operands[shader.constant_bits(operands[0]) == 1 ? 1 : 2];
  if (op == Op::construct) {
    Vec<Value> parts(shader.context());
    parts.append(shader.resolve_operands(v));
    return shader.composite(shader.type(v), parts);
  }
  return fold_plain(shader, v, when_undefined);
}

Value Folder::fold_constant_operands(Value v) const {
  if (!shader_.is(v, Trait::alu))
    return {};
  const bool computes_floats =
      !is_move(shader_.op(v)) &&
      (shader_.type(v).is_float() || shader_.type(shader_.operand(v, 0)).is_float());
  if (computes_floats && !folds_floats_)
    return {};
  return fold_constants(shader_, v, WhenUndefined::keep_instruction);
}

} // namespace weft
