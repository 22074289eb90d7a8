// What a node means, which the matcher, the rewriter and the examples must agree on.
#pragma once

#include <weft/numbers.h>
#include <weft/op_properties.h>
#include <weft/rule_table.h>

#include <algorithm>
#include <bit>

namespace weft::pattern {

inline bool is_in_class(Type type, TypeClass type_class) {
  switch (type_class) {
  case TypeClass::boolean:
    return type.is_bool();
  case TypeClass::integer:
    return type.is_integer();
  case TypeClass::real:
    return type.is_float();
  default:
    return true;
  }
}

inline bool accepts_type(const Node &variable, Type type) {
  const Accepts &accepts = variable.accepts;
  return is_in_class(type, variable.type.type_class) &&
         (accepts.widths == 0 || (type.is_plain() && (accepts.widths & type.width()) != 0)) &&
         (accepts.components == 0 || (type.is_plain() && accepts.components == type.components()));
}

// `components` is the count that the node's operands call for.
inline Type resolve_type(const TypeRule &rule, Type model, uint32_t components) {
  const Type scalar = Type::scalar(rule.kind != Kind::void_ ? rule.kind : model.kind(),
                                   rule.width != 0 ? rule.width : model.width());
  return scalar.vector(rule.components == TypeRule::as_operands ? components
                       : rule.components == TypeRule::as_model  ? model.components()
                                                                : rule.components);
}

// Such a node has no value of its own. Each user makes the constant with the count that it needs.
inline bool is_number(const Node &node) {
  return node.role == Role::literal || node.role == Role::computed;
}

inline uint64_t literal_bits(const Node &literal, Type type) {
  return type.is_float() ? float_bits(type, std::bit_cast<double>(literal.literal))
                         : literal.literal & width_mask(type.width());
}

inline bool is_componentwise_operand(const Node &node, uint32_t operand) {
  return (node.componentwise >> operand & 1) != 0;
}

// The most components of any operand that decides how many an instruction works on. `values` are
// by node, and none for a number.
inline uint32_t operand_components(const Shader &shader, const Node &node, const Value *values) {
  uint32_t most = 1;
  for (uint32_t i = 0; i < node.operand_count; ++i) {
    const Value operand = values[node.operands[i]];
    if (operand && (is_componentwise_operand(node, i) || node.op == Op::select))
      most = std::max(most, shader.type(operand).components());
  }
  return most;
}

// Those of `relaxed`, `exact` and `fast_math` that an instruction of this op can have.
inline Attrs inheritable(Op op, Attrs attrs) {
  const uint64_t controls =
      has_float_controls(op) ? attr::exact.mask() | attr::fast_math.mask() : 0;
  return {attrs.bits & op_info(op).attribute_mask & (attr::relaxed.mask() | controls)};
}

} // namespace weft::pattern
