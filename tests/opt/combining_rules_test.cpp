// Runs every rule of combine_instructions in the interpreter, before and after it is applied.
//
// These rules have conditions on their constants and on the ranges of their operands. So the test
// draws both at random until the rule has fired often enough. An exact rule must give the same
// bits on edge values and random ones. An inexact rule must give nearly the same number on
// operands of moderate size.
#include "tests/common/support.h"
#include "tests/opt/rule_inputs.h"

#include <weft/pattern.h>
#include <weft/rules.h>

namespace weft::test {
namespace {

using pattern::Example;
using pattern::Range;
using pattern::RuleTable;
using pattern::RuleWriter;
using pattern::Term;

constexpr Type scalar_types[] = {types::boolean, types::u8,  types::i16, types::u32, types::i32,
                                 types::u64,     types::f16, types::f32, types::f64};
constexpr int most_tries = 400;
constexpr int enough_firings = 8;
constexpr size_t sample_count = 64;

// What is known about the inputs of one example. It stands in for a target and a range analysis.
struct Knowledge {
  std::vector<Input> inputs;
  Bits masks = {}; // the bits that each input may have
  bool is_moderate = false;
  Op missing = Op::undef; // the one op that is not native

  static bool is_native(void *user, Op op, Type) {
    return op != static_cast<Knowledge *>(user)->missing;
  }

  static Range range_of(void *user, const Shader &shader, Value v) {
    const auto &self = *static_cast<Knowledge *>(user);
    Range range;
    for (size_t i = 0; i < self.inputs.size() && shader.op(v) == Op::load; ++i) {
      if (shader.operand(v, 0) != self.inputs[i].variable)
        continue;
      const uint64_t mask = self.masks[i];
      const bool has_sign = mask >> (self.inputs[i].type.width() - 1) != 0;
      range.zero_bits = ~mask;
      range.may_be_nan = !self.is_moderate;
      if (!has_sign) {
        range.min = 0;
        range.max = static_cast<int64_t>(mask);
        range.lowest = 0;
      }
    }
    return range;
  }
};

class CombiningRuleChecker {
public:
  CombiningRuleChecker(const RuleTable &table, const pattern::Rule &rule)
      : table_(table), rule_(rule), is_exact_(rule.precision == pattern::Precision::exact) {}

  // What is wrong with the rule, or nothing.
  std::string check() {
    for (const Type type : scalar_types) {
      // Halves have too few digits to tell an inexact rule from a wrong one.
      if (type == types::f16 && !is_exact_)
        continue;
      int firings = 0;
      for (int i = 0; i < most_tries && firings < enough_firings && fault_.empty(); ++i) {
        const Type types[] = {type, i % 2 == 0 ? types::u32 : type};
        const Bits constants = draw_constants(type);
        const std::optional<Example> example =
            make_example(context_, table_, rule_, types, constants);
        if (!example && i > 0)
          break;
        firings += example && check_example(*example) ? 1 : 0;
      }
    }
    return fault_.empty() && compared_ == 0 ? "the rule gave no defined result" : fault_;
  }

private:
  uint64_t moderate_number(Type type) {
    const double size = std::uniform_real_distribution(0.25, 2.0)(random_);
    return float_bits(type, random_() % 2 == 0 ? size : -size);
  }

  // Shift counts, masks and their neighbours are what the conditions ask for. A rule on floats may
  // have such constants too.
  Bits draw_constants(Type type) {
    Bits constants(4);
    for (size_t i = 0; i < constants.size(); ++i) {
      const uint64_t count = random_() % (type.width() + 1);
      const uint64_t low_bits = width_mask(1 + random_() % type.width());
      const uint64_t choices[] = {count,
                                  count,
                                  random_() % 9,
                                  low_bits,
                                  ~low_bits,
                                  low_bits << count % 64,
                                  draw(random_, type),
                                  i > 0 ? constants[i - 1] + 1 : 0};
      constants[i] = choices[random_() % std::size(choices)] & width_mask(type.width());
      if (type.is_float() && (!is_exact_ || random_() % 2 == 0))
        constants[i] = moderate_number(type);
    }
    return constants;
  }

  uint64_t draw_mask(Type type) {
    const uint64_t all = width_mask(type.width());
    const uint64_t choices[] = {all, all >> 1, all >> 1, 0x7, 0x70, all & ~all / 2 >> 3};
    return type.is_bool() ? all : choices[random_() % (type.is_float() ? 2 : std::size(choices))];
  }

  // Returns whether the rule fired.
  bool check_example(const Example &example) {
    Knowledge known = {.inputs = inputs_of(example.shader), .is_moderate = !is_exact_};
    for (const Input &input : known.inputs)
      known.masks.push_back(draw_mask(input.type));
    if (random_() % 2 == 0)
      known.missing = example.shader.op(example.root);
    Shader after = example.shader.clone();
    if (!apply_rule(after, example.root, table_, rule_,
                    {true, &known, Knowledge::is_native, Knowledge::range_of}))
      return false;
    if (const Result<> verified = verify(after); !verified)
      fault_ = verified.error().message() + " in\n" + print(example.shader);
    else
      compare_runs(example.shader, after, known);
    return true;
  }

  void compare_runs(const Shader &before, const Shader &after, const Knowledge &known) {
    Samples samples(sample_count);
    for (std::vector<Bits> &sample : samples) {
      for (size_t i = 0; i < known.inputs.size(); ++i) {
        const Type type = known.inputs[i].type;
        const uint64_t bits =
            type.is_float() && !is_exact_ ? moderate_number(type) : draw(random_, type);
        sample.push_back({bits & known.masks[i]});
      }
    }
    const eval::Inputs run = as_run_inputs(known.inputs, samples);
    const eval::Outputs expected = must(eval::run(before, run));
    const eval::Outputs actual = must(eval::run(after, run));
    for (size_t i = 0; i < samples.size() && fault_.empty(); ++i) {
      for (const auto &[slot, wanted] : expected.invocations[i].outputs) {
        const eval::Scalar &got = actual.invocations[i].outputs.at(slot);
        compared_ += wanted.defined ? 1 : 0;
        if (wanted.defined && !agrees(wanted, got))
          fault_ = "the result " + wanted.text() + " became " + got.text() + " for " +
                   testing::PrintToString(samples[i]) + " in\n" + print(before);
      }
    }
  }

  bool agrees(const eval::Scalar &wanted, const eval::Scalar &got) const {
    if (!got.defined || !wanted.type.is_float() || got.bits == wanted.bits)
      return got.defined && got.bits == wanted.bits;
    if (std::isnan(wanted.number()))
      return std::isnan(got.number());
    const double allowed =
        std::ldexp(std::max(1.0, std::fabs(wanted.number())), 6 - fraction_bits(wanted.type));
    return !is_exact_ && std::fabs(got.number() - wanted.number()) <= allowed;
  }

  const RuleTable &table_;
  const pattern::Rule &rule_;
  bool is_exact_;
  Context context_;
  Random random_{1};
  size_t compared_ = 0;
  std::string fault_;
};

void expect_rules_hold(const RuleTable &table) {
  ASSERT_FALSE(table.rules.empty());
  for (const pattern::Rule &rule : table.rules) {
    const std::string fault = CombiningRuleChecker(table, rule).check();
    std::string left_side;
    for (const pattern::Node &node : table.nodes_of(rule).first(rule.left_size))
      left_side +=
          node.role == pattern::Role::instruction ? std::string(op_info(node.op).name) + " " : "";
    EXPECT_TRUE(fault.empty()) << left_side << ": " << fault;
  }
}

TEST(CombiningRules, HoldForIntegers) { expect_rules_hold(integer_combining_rules()); }
TEST(CombiningRules, HoldForFloats) { expect_rules_hold(float_combining_rules()); }
TEST(CombiningRules, HoldForBooleans) { expect_rules_hold(boolean_combining_rules()); }

constexpr void write_mistaken_rules(RuleWriter &rules) {
  const Term x = rules.real(), i = rules.integer();
  const Term k = rules.integer({.only_constants = true}),
             l = rules.integer({.only_constants = true});
  rules.add(i << k >> k, i);                     // only if no bit is shifted out
  rules.add((i | k) + l, i + (k + l));           // only if `i` and `k` have no common bit
  rules.add((i + k) & l, (i & l) + k);           // only if the mask rounds down
  rules.add(call(Op::sshr, i, k), i >> k);       // not for negative numbers
  rules.add(0 - x, -x);                          // not for 0
  rules.add(call(Op::sqrt, x * x), x).inexact(); // not for negative numbers
}

TEST(CombiningRules, AWrongRuleIsCaught) {
  const RuleTable &wrong = pattern::compiled<write_mistaken_rules>;
  for (const pattern::Rule &rule : wrong.rules)
    EXPECT_TRUE(CombiningRuleChecker(wrong, rule).check().starts_with("the result "));
}

} // namespace
} // namespace weft::test
