// Matches the left side of a rule against an instruction.
#pragma once

#include <weft/rule_table.h>

#include <cmath>

namespace weft::pattern {

// Only scalars of 32 bits are told apart. Any other constant may be anything.
inline uint64_t features_of_constant(const Shader &shader, Value constant) {
  const Type type = shader.type(constant);
  const auto bits = static_cast<uint32_t>(shader.attrs(constant).bits);
  bool is_zero = true;
  bool is_unit = true;
  if (type == types::f32) {
    is_zero = std::bit_cast<float>(bits) == 0;
    is_unit = std::fabs(std::bit_cast<float>(bits)) == 1;
  } else if (type == types::u32 || type == types::i32) {
    is_zero = bits == 0;
    is_unit = bits == 1 || bits == UINT32_MAX;
  }
  return (is_zero ? bit_of(Feature::zero_constant) : 0) |
         (is_unit ? bit_of(Feature::unit_constant) : 0) |
         (type.is_bool() ? bit_of(Feature::boolean_constant) : 0);
}

// The features that the operands of `v` give it.
inline uint64_t features_of(Shader &shader, Value v) {
  uint64_t features = bit_of(Feature::any);
  Value previous;
  for (const Value operand : shader.resolve_operands(v)) {
    const Feature feature = op_features[static_cast<size_t>(shader.op(operand))];
    features |= bit_of(feature) | (operand == previous ? bit_of(Feature::repeated) : 0) |
                (shader.type(operand) == shader.type(v) ? bit_of(Feature::has_result_type) : 0);
    if (feature == Feature::constant)
      features |= features_of_constant(shader, operand);
    previous = operand;
  }
  return features;
}

// The features of those operands of `v` that are short enough for a rule to match.
inline uint64_t inner_features_of(Shader &shader, Value v) {
  uint64_t features = bit_of(Feature::any);
  for (const Value operand : shader.operands(v)) {
    if (shader.operands(operand).size() <= Node::most_operands)
      features |= features_of(shader, operand);
  }
  return features;
}

// One attempt to match one rule. It allocates nothing.
class LeftSide {
public:
  LeftSide(const Shader &shader, const RuleTable &table, const Rule &rule,
           const RewriteOptions &options)
      : shader_(shader), table_(table), rule_(rule), options_(options),
        nodes_(table.nodes.data() + rule.first_node) {}

  // Whether `v` has the form of the left side, and all of the rule's conditions hold.
  bool matches(Value v);

  // After a match:
  Value value(uint32_t node) const { return {ids_[node]}; }
  Value root() const { return value(rule_.left_size - 1U); }
  // The `exact` and `fast_math` that all matched instructions have, and `relaxed` if all have it.
  Attrs common_attrs() const { return common_attrs_; }

private:
  bool match_below(uint32_t end, uint64_t bound);
  bool fits(const Node &node, Value v) const;
  bool check_instructions();
  bool has_stated_type(const Node &node, Value v) const;
  bool check_conditions() const;

  const Shader &shader_;
  const RuleTable &table_;
  const Rule &rule_;
  const RewriteOptions &options_;
  const Node *nodes_;
  Attrs common_attrs_;
  uint32_t ids_[Rule::most_left_nodes]; // of the values, by node; an array of Value would be zeroed
};

} // namespace weft::pattern
