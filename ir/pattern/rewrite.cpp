// Applies rules: finds the first that matches an instruction, and builds its right side.
//
// The table gives the rules for the instruction's op. The features of its operands rule most of
// them out, and the matcher tries the rest. New instructions fold as they are made.
#include "ir/pattern/matcher.h"
#include "ir/pattern/nodes.h"

#include <weft/builder.h>
#include <weft/fold.h>

namespace weft::pattern {

namespace {

// Calls `attempt_rule(table, rule)` on each rule that could match `v`, until it gives a value.
template <class Attempt>
[[gnu::always_inline]] inline Value
first_result(Shader &shader, Value v, std::span<const RuleTable> tables, Attempt attempt_rule) {
  const Op op = shader.op(v);
  uint64_t features = 0; // each is found when it is first needed
  uint64_t inner_features = 0;
  for (const RuleTable &table : tables) {
    const OpEntry &entry = table.entry(op);
    if (entry.rule_count == 0)
      continue;
    features = features != 0 ? features : features_of(shader, v);
    for (const Rule &rule : table.rules.subspan(entry.first_rule, entry.rule_count)) {
      if ((rule.keys & features) == 0)
        break;
      if ((rule.features & ~features) != 0)
        continue;
      if (rule.inner_features != 0 && inner_features == 0)
        inner_features = inner_features_of(shader, v);
      if ((rule.inner_features & ~inner_features) != 0)
        continue;
      if (const Value result = attempt_rule(table, rule))
        return result;
    }
  }
  return {};
}

bool is_width_conversion(Op op) { return op == Op::f2f || op == Op::s2s || op == Op::u2u; }

// Replaces instructions by the right sides of the rules that they match.
class Rewriter {
public:
  Rewriter(Shader &shader, const RewriteOptions &options)
      : shader_(shader), options_(options), b_(shader), values_(shader.context()), folder_(shader) {
  }

  // `left` has matched.
  Value apply(const LeftSide &left, const RuleTable &table, const Rule &rule) {
    const Value v = left.root();
    root_ = v;
    nodes_ = table.nodes_of(rule);
    if (options_.is_avoided != nullptr && makes_avoided_op(rule))
      return {};
    attrs_ = rule.has_exact_steps ? attr::exact(true) : left.common_attrs();
    b_.before(v);
    values_.clear();
    for (uint32_t i = 0; i < rule.left_size; ++i)
      values_.push_back(left.value(i));
    for (const Node &node : nodes_.subspan(rule.left_size))
      values_.push_back(is_number(node) ? Value{} : build(node));

    const Type type = shader_.type(v);
    const Value result = convert(widen(rule.result, type.components()), type);
    if (options_.accept != nullptr && !options_.accept(options_.user, v, result))
      return {};
    shader_.replace(v, shader_.resolve(result));
    return shader_.resolve(v);
  }

private:
  bool makes_avoided_op(const Rule &rule) const {
    const auto is_avoided = [&](const Node &node) {
      return node.role == Role::instruction && options_.is_avoided(options_.user, node.op);
    };
    return std::ranges::none_of(nodes_.first(rule.left_size), is_avoided) &&
           std::ranges::any_of(nodes_.subspan(rule.left_size), is_avoided);
  }

  Value build(const Node &node) {
    const uint32_t components = operand_components(shader_, node, values_.data());
    const Type type = type_of(node, components);
    Value operands[Node::most_operands];
    for (uint32_t i = 0; i < node.operand_count; ++i) {
      operands[i] = widen(node.operands[i], is_componentwise_operand(node, i) ? components : 1);
      // Unlike arithmetic, these ops need operands of their own signedness.
      if (node.op == Op::construct || (node.op == Op::select && i != 0))
        operands[i] = convert(operands[i], type.vector(shader_.type(operands[i]).components()));
    }
    if ((node.op == Op::bitcast || is_width_conversion(node.op)) &&
        shader_.type(operands[0]) == type)
      return operands[0];
    const Op op = node.op == Op::fdot && components == 1 ? Op::fmul : node.op;
    return folder_.folded(b_.emit(op, type, std::span(operands, node.operand_count),
                                  node.attrs | inheritable(op, attrs_)));
  }

  // The op decides signedness, never the type. So a new integer is given the signedness of the
  // instruction that is replaced, which saves a bitcast at the end.
  Type type_of(const Node &node, uint32_t components) const {
    const uint16_t model = node.type.model;
    const Type type = resolve_type(
        node.type, model != TypeRule::no_node ? shader_.type(values_[model]) : Type{}, components);
    if (node.op == Op::extract || node.op == Op::shuffle)
      return shader_.type(values_[node.operands[0]]).vector(type.components());
    const Type replaced = shader_.type(root_);
    return type.is_integer() && replaced.is_integer() && !node.type_is_stated
               ? type.with_kind(replaced.kind())
               : type;
  }

  // The value of a node. If it is a scalar, it is repeated in `components` components.
  Value widen(uint32_t index, uint32_t components) {
    if (const Value v = values_[index])
      return components > 1 && shader_.type(v).is_scalar() ? folder_.folded(b_.splat(v, components))
                                                           : v;
    const Node &number = nodes_[index];
    const Type type = type_of(number, components);
    if (number.role == Role::literal)
      return shader_.splat(type, literal_bits(number, type));
    Match match{shader_, options_, root_};
    for (uint32_t i = 0; i < number.operand_count; ++i)
      match.arguments[i] = widen(number.operands[i], 1);
    return shader_.splat(type, number.compute(match));
  }

  Value convert(Value v, Type type) {
    return shader_.type(v) == type ? v : folder_.folded(b_.convert(v, type));
  }

  Shader &shader_;
  const RewriteOptions &options_;
  Builder b_;
  // Of the rule that is being applied:
  Value root_;
  std::span<const Node> nodes_;
  Vec<Value> values_; // by node
  Attrs attrs_;       // that new instructions inherit
  Folder folder_;
};

// Turns `v` into the op of `node`, if the operands are all matched values that fit as they are.
bool change_in_place(Shader &shader, Value v, const Rule &rule, const Node &node,
                     const LeftSide &left) {
  const Type type = shader.type(v);
  Value operands[Node::most_operands];
  for (uint32_t i = 0; i < node.operand_count; ++i) {
    if (node.operands[i] >= rule.left_size)
      return false;
    operands[i] = left.value(node.operands[i]);
    const Type given = shader.type(operands[i]);
    if ((is_componentwise_operand(node, i) && given.components() != type.components()) ||
        (node.op == Op::select && i != 0 && given != type) ||
        (node.op == Op::construct && given != type.component()))
      return false;
  }
  const uint16_t model = node.type.model;
  const Type model_type = model != TypeRule::no_node ? shader.type(left.value(model)) : Type{};
  if (!type.is_plain() || resolve_type(node.type, model_type, type.components()) != type)
    return false;
  Attrs attrs = left.common_attrs();
  attrs.set(attr::relaxed, shader.get(v, attr::relaxed));
  shader.set_op(v, node.op);
  shader.set_attrs(v, node.attrs |
                          inheritable(node.op, rule.has_exact_steps ? attr::exact(true) : attrs));
  shader.set_operands(v, std::span(operands, node.operand_count));
  return true;
}

// Kept out of line, so that an instruction that no rule suits does not pay for its stack frame.
[[gnu::noinline]] Value apply_in_place(Shader &shader, Value v, const RuleTable &table,
                                       const Rule &rule, const RewriteOptions &options) {
  LeftSide left(shader, table, rule, options);
  if (!left.matches(v))
    return {};
  const Type type = shader.type(v);
  if (rule.result < rule.left_size)
    return shader.type(left.value(rule.result)) == type ? left.value(rule.result) : Value{};
  const Node &node = table.nodes_of(rule)[rule.result];
  if (node.role == Role::literal && is_in_class(type, node.type.type_class))
    return shader.splat(type, literal_bits(node, type));
  if (node.role != Role::instruction || !change_in_place(shader, v, rule, node, left))
    return {};
  return v;
}

} // namespace

bool rewrite(Shader &shader, std::span<const RuleTable> tables, const RewriteOptions &options) {
  const auto has_rules = [&](Op op) {
    return std::ranges::any_of(tables,
                               [&](const auto &it) { return it.entry(op).rule_count != 0; });
  };
  if (!shader.op_counts().any(has_rules))
    return false;
  bool changed = false;
  Value v = shader.first();
  try {
    while (v) {
      const Value before = shader.previous(v);
      const bool replaced = has_rules(shader.op(v)) && shader.is(v, Trait::alu) &&
                            apply_first_rule(shader, v, tables, options);
      changed |= replaced;
      // The new instructions come next, as rules may apply to them too.
      v = shader.next(replaced ? before : v);
    }
  } catch (Error &error) {
    shader.attach_location(error, v);
    throw;
  }
  return changed;
}

Value apply_first_rule(Shader &shader, Value v, const RuleTable &table,
                       const RewriteOptions &options) {
  return apply_first_rule(shader, v, {&table, 1}, options);
}

Value apply_first_rule(Shader &shader, Value v, std::span<const RuleTable> tables,
                       const RewriteOptions &options) {
  return first_result(shader, v, tables, [&](const RuleTable &table, const Rule &rule) {
    return apply_rule(shader, v, table, rule, options);
  });
}

// Kept out of line, so that an instruction that no rule suits does not pay for its stack frame.
[[gnu::noinline]] Value apply_rule(Shader &shader, Value v, const RuleTable &table,
                                   const Rule &rule, const RewriteOptions &options) {
  LeftSide left(shader, table, rule, options);
  if (!shader.type(v).is_plain() || !left.matches(v))
    return {};
  return Rewriter(shader, options).apply(left, table, rule);
}

Value rewrite_in_place(Shader &shader, Value v, const RuleTable &table,
                       const RewriteOptions &options) {
  const auto attempt_rule = [&](const RuleTable &, const Rule &rule) {
    return apply_in_place(shader, v, table, rule, options);
  };
  for (size_t changes = 0;; ++changes) {
    const Value result = first_result(shader, v, {&table, 1}, attempt_rule);
    if (result != v)
      return result || changes == 0 ? result : v;
    shader.charge_budget(changes); // which stops rules that undo each other
  }
}

} // namespace weft::pattern
