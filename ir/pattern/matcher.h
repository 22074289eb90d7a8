// Matches the left side of a rule against an instruction.
#pragma once

#include <weft/rule_table.h>

namespace weft::pattern {

// The features that the operands of `v` have, in the numbering of `table`.
inline uint64_t features_of(const Shader &shader, Value v, const RuleTable &table) {
  uint64_t features = 0;
  Value previous;
  for (const Value operand : shader.operands(v)) {
    const Feature feature = table.entry(shader.op(operand)).feature;
    features |= bit_of(feature);
    if (feature == Feature::constant && shader.type(operand).is_bool())
      features |= bit_of(Feature::boolean_constant);
    if (operand == previous)
      features |= bit_of(Feature::repeated);
    if (shader.type(operand) == shader.type(v))
      features |= bit_of(Feature::has_result_type);
    previous = operand;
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
