// Matches the left side of a rule against an instruction.
//
// The nodes are visited from the root down. Each instruction node binds its operand nodes to the
// operands of its value, or compares them with what they are already bound to. If anything later
// fails, a condition included, a commutative op is tried again with its operands exchanged.
#include "ir/pattern/matcher.h"

#include "ir/pattern/nodes.h"

#include <weft/effects.h>

#include <cmath>

namespace weft::pattern {

namespace {

std::optional<uint64_t> splat_bits(const Shader &shader, Value v) {
  const std::optional<uint64_t> first = shader.constant_bits(v);
  const uint32_t count = first ? shader.type(v).components() : 0;
  shader.charge_budget(count);
  for (uint32_t i = 1; i < count; ++i) {
    if (shader.constant_bits(v, i) != first)
      return std::nullopt;
  }
  return first;
}

Range range_of_constant(const Shader &shader, Value v) {
  const Type type = shader.type(v);
  const Range unknown;
  Range range =
      type.is_float()
          ? Range{.lowest = unknown.highest, .highest = unknown.lowest, .may_be_nan = false}
          : Range{.min = unknown.max, .max = unknown.min};
  range.zero_bits = UINT64_MAX;
  shader.charge_budget(type.components());
  for (uint32_t i = 0; i < type.components(); ++i) {
    const std::optional<uint64_t> bits = shader.constant_bits(v, i);
    if (!bits) // an undef
      return unknown;
    range.zero_bits &= ~*bits;
    if (type.is_float()) {
      const double number = float_value(type, *bits);
      range.may_be_nan |= std::isnan(number);
      range.lowest = std::fmin(range.lowest, number);
      range.highest = std::fmax(range.highest, number);
    } else {
      const int64_t number = sign_extend(*bits, type.is_bool() ? 64 : type.width());
      range.min = std::min(range.min, number);
      range.max = std::max(range.max, number);
    }
  }
  return range;
}

// The attributes that decide what an instruction computes, such as an index or a rounding mode.
// The wrap flags are not among them: they are only promises, and a rewrite drops them.
Attrs defining_attrs(Op op, Attrs attrs) {
  const bool has_any =
      has_float_controls(op) || op == Op::extract || op == Op::insert || op == Op::shuffle;
  return {has_any ? attrs.bits & ~inheritable(op, attrs).bits : 0};
}

} // namespace

std::optional<uint64_t> Match::constant(uint32_t argument) const {
  return splat_bits(shader, arguments[argument]);
}

Range Match::range(uint32_t argument) const {
  const Value v = arguments[argument];
  if (!shader.type(v).is_plain())
    return {};
  if (shader.is_constant(v))
    return range_of_constant(shader, v);
  return options.range_of != nullptr ? options.range_of(options.user, shader, v) : Range{};
}

bool LeftSide::matches(Value v) {
  if (rule_.precision == Precision::inexact && !options_.allow_inexact)
    return false;
  const uint32_t root = rule_.left_size - 1U;
  ids_[root] = v.id;
  return fits(nodes_[root], v) && match_below(rule_.left_size, uint64_t{1} << root);
}

// Matches the operands of the instruction nodes before `end`. `bound` has a bit for each node that
// has its value. The recursion is as deep as the rule has instructions.
bool LeftSide::match_below(uint32_t end, uint64_t bound) {
  while (end > 0 && nodes_[end - 1].role != Role::instruction)
    --end;
  if (end == 0)
    return check_instructions() && check_conditions();
  const Node &node = nodes_[end - 1];
  const Operands operands = shader_.operands(value(end - 1));
  const uint32_t orders = traits_of(node.op).has(Trait::commutative) ? 2 : 1;
  for (uint32_t exchange = 0; exchange < orders; ++exchange) {
    uint64_t now_bound = bound;
    bool all_fit = true;
    for (uint32_t i = 0; all_fit && i < node.operand_count; ++i) {
      const uint32_t child = node.operands[i];
      const Value operand = operands[i < 2 ? i ^ exchange : i];
      if ((now_bound >> child & 1) != 0) {
        all_fit = value(child) == operand;
      } else {
        all_fit = fits(nodes_[child], operand);
        ids_[child] = operand.id;
        now_bound |= uint64_t{1} << child;
      }
    }
    if (all_fit && match_below(end - 1, now_bound))
      return true;
  }
  return false;
}

// Whether `v` can stand for the node, leaving its operands aside.
bool LeftSide::fits(const Node &node, Value v) const {
  const Type type = shader_.type(v);
  if (node.role == Role::instruction)
    return shader_.op(v) == node.op && shader_.operands(v).size() == node.operand_count;
  if (node.role == Role::variable)
    return (!node.accepts.only_constants || shader_.is_constant(v)) && accepts_type(node, type);
  return shader_.is_constant(v) && is_in_class(type, node.type.type_class) &&
         splat_bits(shader_, v) == literal_bits(node, type);
}

// Checks the types and attributes of the matched instructions, and finds those that they share.
bool LeftSide::check_instructions() {
  std::optional<Attrs> controls;
  bool relaxed = true;
  for (uint32_t i = 0; i < rule_.left_size; ++i) {
    const Node &node = nodes_[i];
    if (node.role != Role::instruction)
      continue;
    const Value v = value(i);
    Attrs attrs = shader_.attrs(v);
    if (defining_attrs(node.op, attrs) != defining_attrs(node.op, node.attrs) ||
        (node.type_is_stated && !has_stated_type(node, v)) ||
        (rule_.precision == Precision::inexact && !allows_fast_math(shader_, v, rule_.freedoms)))
      return false;
    attrs = inheritable(node.op, attrs);
    relaxed &= attrs.get(attr::relaxed);
    attrs.set(attr::relaxed, false);
    if (has_float_controls(node.op) && std::exchange(controls, attrs).value_or(attrs) != attrs)
      return false;
  }
  common_attrs_ = controls.value_or(Attrs{}) | attr::relaxed(relaxed);
  return true;
}

// A stated integer type matches either signedness, unless it is the whole type of another term.
bool LeftSide::has_stated_type(const Node &node, Value v) const {
  const TypeRule &rule = node.type;
  const Type model = rule.model != TypeRule::no_node ? shader_.type(value(rule.model)) : Type{};
  const Type stated = resolve_type(rule, model, shader_.type(shader_.operand(v, 0)).components());
  const Type type = shader_.type(v);
  const bool ignores_sign = rule.components != TypeRule::as_model && stated.is_integer();
  return stated == (ignores_sign && type.is_integer() ? type.with_kind(stated.kind()) : type);
}

bool LeftSide::check_conditions() const {
  for (const Condition &condition :
       table_.conditions.subspan(rule_.first_condition, rule_.condition_count)) {
    Match match{shader_, options_, root()};
    for (uint32_t i = 0; i < condition.argument_count; ++i)
      match.arguments[i] = value(condition.arguments[i]);
    if (condition.predicate(match) != condition.expected)
      return false;
  }
  return true;
}

} // namespace weft::pattern
