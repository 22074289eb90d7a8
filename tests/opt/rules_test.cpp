// Runs every identity, algebraic rule and expansion in the interpreter, before and after it is
// applied, and checks that the passes built on rules say truthfully whether they changed a shader.
#include "tests/common/support.h"
#include "tests/opt/rule_inputs.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/numbers.h>
#include <weft/passes.h>
#include <weft/pattern.h>
#include <weft/rules.h>

#include <cmath>
#include <numbers>
#include <set>

namespace weft::test {
namespace {

using pattern::Example;
using pattern::Precision;
using pattern::RuleTable;
using pattern::RuleWriter;
using pattern::Term;
using TableRule = pattern::Rule;

// Inputs.

std::vector<Type> all_plain_types() {
  std::vector<Type> all;
  for (const Type scalar :
       {types::boolean, types::i8, types::u8, types::i16, types::u16, types::i32, types::u32,
        types::i64, types::u64, types::f16, types::f32, types::f64}) {
    for (uint32_t components = 1; components <= 4; ++components)
      all.push_back(scalar.vector(components));
  }
  return all;
}

// With `all_edges`, the first two inputs take every pair of edge values. Random samples follow.
// Integers are cut to `integer_mask`, so that rules about ranges can apply.
Samples draw_samples(Random &random, const std::vector<Input> &inputs, bool all_edges,
                     uint64_t integer_mask) {
  std::vector<Bits> edges;
  size_t combinations = all_edges ? 1 : 0;
  for (size_t i = 0; i < inputs.size() && i < 2; ++i)
    combinations *= edges.emplace_back(edge_values(inputs[i].type)).size();
  Samples samples(combinations + (all_edges ? 256 : 64));
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    size_t digits = sample;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Bits &bits = samples[sample].emplace_back(inputs[i].type.components());
      for (uint64_t &component : bits)
        component = draw(random, inputs[i].type);
      if (sample < combinations && i < edges.size()) {
        bits[0] = edges[i][digits % edges[i].size()];
        digits /= edges[i].size();
      }
      for (uint64_t &component : bits)
        component &= inputs[i].type.is_integer() ? integer_mask : UINT64_MAX;
    }
  }
  return samples;
}

// Stands in for a target and a range analysis.
struct Facts {
  Op missing;            // the one op that is not native
  uint64_t integer_mask; // that integer inputs are cut to

  static bool is_native(void *user, Op op, Type) {
    return op != static_cast<Facts *>(user)->missing;
  }

  static pattern::Range range_of(void *user, const Shader &shader, Value v) {
    const uint64_t mask = static_cast<Facts *>(user)->integer_mask;
    if (shader.op(v) != Op::load || !shader.type(v).is_integer() || mask == UINT64_MAX)
      return {};
    return {.min = 0, .max = static_cast<int64_t>(mask), .zero_bits = ~mask};
  }
};

// Precision.

// How far a result may lie from the interpreter's, by "Precision and Operation of SPIR-V
// Instructions" in the Vulkan specification. It is infinite where Vulkan promises nothing. Where a
// function inherits its precision from a formula, the bound is that formula's.
double allowed_error(Op op, Type type, double x, double y, double z, double result) {
  const double epsilon = std::ldexp(1.0, -fraction_bits(type));
  const double least_normal = float_value(type, uint64_t{1} << fraction_bits(type));
  const auto ulps = [&](double count, double of) {
    return count * epsilon * std::max(std::fabs(of), least_normal);
  };
  const auto unless_overflows = [&](double step, double bound) {
    return std::isfinite(float_value(type, float_bits(type, step))) ? bound : INFINITY;
  };
  const auto log_error = [&](double logarithm) {
    return std::max(ulps(3, logarithm), type.width() == 16 ? 0x1p-7 : 0x1p-21);
  };
  const double exp_ulps = 3 + 2 * std::fabs(x);
  switch (op) {
  case Op::fmod:
  case Op::frem: { // where the quotient rounds to a whole number, the result is off by `y`
    const double quotient = x / y;
    const bool at_step = std::fabs(quotient - std::round(quotient)) <= ulps(2.5, quotient);
    const double size = std::fabs(x) + std::fabs(y);
    return unless_overflows(std::max(std::fabs(quotient), size + ulps(4, size)),
                            ulps(4, size) + (at_step ? std::fabs(y) : 0));
  }
  case Op::mix: { // the formula may be regrouped
    const double size = (std::fabs(x) + std::fabs(y)) * (1 + std::fabs(z));
    return unless_overflows(size, ulps(4, size));
  }
  case Op::exp:
    return ulps(exp_ulps, result);
  case Op::log:
    return log_error(result);
  case Op::pow: {
    const double logarithm = x == 0 ? 0 : std::log2(x);
    const double moved = std::fabs(y) * log_error(logarithm) + ulps(1, y * logarithm);
    const double bound = ulps(3 + 2 * std::fabs(y * logarithm), result) +
                         (std::exp2(moved) - 1) * std::max(result, least_normal);
    return unless_overflows(result + bound, bound);
  }
  case Op::asin:
  case Op::acos:
  case Op::atan:
  case Op::atan2: // Vulkan allows 4096 ULP for singles, and 5 for halves
    return ulps(5, result);
  case Op::sinh:
  case Op::cosh:
    return unless_overflows(std::exp(std::fabs(x)), ulps(exp_ulps + 1, std::cosh(x)));
  case Op::tanh:
    return ulps(8, 1);
  case Op::asinh:
    return unless_overflows(x * x, log_error(result) + ulps(4, 1));
  case Op::acosh:
    return unless_overflows(x * x, log_error(result) + ulps(4, x / std::sqrt(x * x - 1)));
  case Op::atanh:
    return log_error(result) + ulps(4, 1);
  default: // a few roundings; the interpreter computes the other functions by their formulas
    return ulps(4, result);
  }
}

// Vulkan's bounds are for finite operands and results.
bool agrees(Precision precision, Op op, const std::vector<double> &operands,
            const eval::Scalar &expected, const eval::Scalar &actual) {
  const bool is_float = expected.type.is_float();
  if (actual.defined && (actual.bits == expected.bits || (is_float && std::isnan(actual.number()) &&
                                                          std::isnan(expected.number()))))
    return true;
  if (precision == Precision::exact || !is_float)
    return false;
  if (!std::isfinite(expected.number()) ||
      std::ranges::any_of(operands, [](double number) { return !std::isfinite(number); }))
    return true;
  const double allowed =
      allowed_error(op, expected.type, operands[0], operands.size() > 1 ? operands[1] : 0,
                    operands.back(), expected.number());
  return std::isinf(allowed) ||
         (actual.defined && std::fabs(actual.number() - expected.number()) <= allowed);
}

// The check.

class RuleChecker {
public:
  RuleChecker(const RuleTable &table, const TableRule &rule) : table_(table), rule_(rule) {}

  // What is wrong with the rule, or nothing.
  std::string check() {
    const std::vector<Type> all = all_plain_types();
    std::vector<size_t> choice(pattern::example_type_count(table_, rule_));
    for (size_t carry = 0; carry < choice.size() && fault_.empty();) {
      std::vector<Type> types;
      for (const size_t index : choice)
        types.push_back(all[index]);
      check_types(types);
      for (carry = 0; carry < choice.size() && ++choice[carry] == all.size(); ++carry)
        choice[carry] = 0;
    }
    return widths_.empty() && fault_.empty() ? "the left side exists for no type" : fault_;
  }

  const std::set<uint32_t> &widths() const { return widths_; }

private:
  bool is_expansion() const { return &table_ == &expansion_rules(); }

  bool has_constant_variable() const {
    return std::ranges::any_of(table_.nodes_of(rule_), [](const pattern::Node &node) {
      return node.accepts.only_constants;
    });
  }

  // Each edge value in all components, and then some lists of different values.
  std::vector<Bits> constant_lists(Type type) {
    if (!has_constant_variable())
      return {{0}};
    std::vector<Bits> lists;
    for (const uint64_t edge : edge_values(type))
      lists.push_back({edge});
    for (int i = 0; i < 4; ++i)
      lists.push_back({draw(random_, type), draw(random_, type), draw(random_, type)});
    return lists;
  }

  void check_types(const std::vector<Type> &types) {
    const std::vector<Bits> lists = constant_lists(types[0]);
    const std::optional<Example> first = make_example(context_, table_, rule_, types, lists[0]);
    if (!first)
      return;
    // The edge values are tried in full for the first type of each width.
    const bool all_edges = widths_.insert(types[0].width()).second;
    compared_ = 0;
    bool fired = false;
    for (const Bits &constants : lists) {
      Example example = *make_example(context_, table_, rule_, types, constants);
      fired |= check_example(example, all_edges, UINT64_MAX) ||
               check_example(example, all_edges, 0x7f) || check_example(example, all_edges, 0x70);
      // An identity may step aside where denormals are flushed, but may not change a result.
      // Whether a function such as `fmid3` flushes them is left open by Vulkan.
      if (types[0].is_float() && rule_.precision == Precision::exact && !is_expansion()) {
        example.shader.set_mode(Mode::denorm_flush_to_zero, 16 | 32 | 64);
        check_example(example, all_edges, UINT64_MAX);
      }
    }
    if (!fired)
      fail("the rule never fired", first->shader);
    else if (compared_ == 0)
      fail("no result was defined", first->shader);
  }

  // Returns whether the rule fired. Every op counts as native, except that of the root.
  bool check_example(const Example &example, bool all_edges, uint64_t integer_mask) {
    Facts facts{example.shader.op(example.root), integer_mask};
    const pattern::RewriteOptions options{true, &facts, Facts::is_native, Facts::range_of};
    Shader after = example.shader.clone();
    if (!apply_rule(after, example.root, table_, rule_, options))
      return false;
    Shader by_table = example.shader.clone();
    if (!rewrite(by_table, {&table_, 1}, options))
      fail("the table does not lead to the rule", example.shader);
    // Functions that the right side uses are expanded too, as they are in the pass.
    if (is_expansion())
      must(expand_functions(after));
    if (const Result<> verified = verify(after); !verified)
      fail(verified.error().message(), example.shader);
    else
      compare_runs(example, after, all_edges, integer_mask);
    return true;
  }

  void compare_runs(const Example &example, const Shader &after, bool all_edges, uint64_t mask) {
    const std::vector<Input> inputs = inputs_of(example.shader);
    const Samples samples = draw_samples(random_, inputs, all_edges, mask);
    const eval::Inputs run = as_run_inputs(inputs, samples);
    const eval::Outputs expected = must(eval::run(example.shader, run));
    const eval::Outputs actual = must(eval::run(after, run));
    for (size_t sample = 0; sample < samples.size() && fault_.empty(); ++sample) {
      size_t component = 0;
      for (const auto &[slot, wanted] : expected.invocations[sample].outputs) {
        std::vector<double> operands;
        for (size_t i = 0; i < inputs.size(); ++i) {
          const Bits &bits = samples[sample][i];
          operands.push_back(eval::Scalar{inputs[i].type, bits[component % bits.size()]}.number());
        }
        ++component;
        if (!wanted.defined)
          continue;
        ++compared_;
        const eval::Scalar &got = actual.invocations[sample].outputs.at(slot);
        if (!agrees(rule_.precision, example.shader.op(example.root), operands, wanted, got))
          fail("the result " + wanted.text() + " became " + got.text() + " for " +
                   testing::PrintToString(operands),
               example.shader);
      }
    }
  }

  void fail(const std::string &what, const Shader &example) {
    if (fault_.empty())
      fault_ = what + " in\n" + print(example);
  }

  const RuleTable &table_;
  const TableRule &rule_;
  Context context_;
  Random random_{1};
  std::set<uint32_t> widths_; // of the types that have an example
  size_t compared_ = 0;
  std::string fault_;
};

void expect_all_rules_hold(const RuleTable &table) {
  ASSERT_FALSE(table.rules.empty());
  for (const TableRule &rule : table.rules) {
    const std::string fault = RuleChecker(table, rule).check();
    EXPECT_TRUE(fault.empty()) << fault;
  }
}

TEST(Rules, IdentitiesHold) { expect_all_rules_hold(identity_rules()); }
TEST(Rules, AlgebraHolds) { expect_all_rules_hold(algebra_rules()); }
TEST(Rules, ExpansionsHold) { expect_all_rules_hold(expansion_rules()); }

TEST(Rules, ThePlainPipelineAndAlgebraAreExact) {
  for (const RuleTable &table : {identity_rules(), algebra_rules()}) {
    for (const TableRule &rule : table.rules)
      EXPECT_EQ(rule.precision, Precision::exact);
  }
}

TEST(Rules, EachWidthIsChecked) {
  const auto widths_of_first = [](const RuleTable &table, Op op) {
    RuleChecker checker(table, table.rules[table.entry(op).first_rule]);
    checker.check();
    return checker.widths();
  };
  using Widths = std::set<uint32_t>;
  EXPECT_EQ(widths_of_first(algebra_rules(), Op::iadd), (Widths{8, 16, 32, 64}));
  EXPECT_EQ(widths_of_first(algebra_rules(), Op::fneg), (Widths{16, 32, 64}));
  EXPECT_EQ(widths_of_first(expansion_rules(), Op::exp), (Widths{16, 32}));
  EXPECT_EQ(widths_of_first(expansion_rules(), Op::ldexp), Widths{32});
}

// The simplifier asks a cheap question before it looks into the table, which must not hide a rule.
TEST(Rules, SimplifyAppliesEveryIdentity) {
  const RuleTable &table = identity_rules();
  const uint64_t constants[] = {0};
  for (const TableRule &rule : table.rules) {
    Context context;
    int examples = 0;
    for (const Type type : {types::boolean.vector(2), types::f32, types::i64}) {
      const Type types[] = {type, types::u32, types::i32};
      std::optional<Example> example = make_example(context, table, rule, types, constants);
      if (!example)
        continue;
      ++examples;
      Shader expected = example->shader.clone();
      ASSERT_TRUE(apply_rule(expected, example->root, table, rule));
      must(simplify(example->shader));
      must(remove_dead_code(example->shader));
      must(remove_dead_code(expected));
      EXPECT_TRUE(is_same(example->shader, expected));
    }
    EXPECT_GT(examples, 0);
  }
}

// The check itself.

constexpr void write_conditional_rules(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  const Term i = rules.integer();
  rules.add(x / 3, x * (1.0 / 3)).inexact(FastMath::reciprocal);
  rules.add(x * y + 1, call(Op::fma, x, y, 1)).when(pattern::is_native<Op::fma>).inexact();
  rules.add(call(Op::sdiv, i, 4), i >> 2).when(pattern::is_within<0, INT64_MAX>, i);
  rules.add(i >> 4 << 4, i).when(pattern::has_zero_bits<15>, i);
}

TEST(Rules, RulesWithConditionsAndInexactRulesCanBeChecked) {
  expect_all_rules_hold(pattern::compiled<write_conditional_rules>);
}

bool never(const pattern::Match &) { return false; }

constexpr void write_wrong_rules(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  const Term i = rules.integer();
  const Term k = rules.integer({.only_constants = true});
  rules.add(x + 0, x).when(pattern::keeps_denormals); // not for -0
  rules.add(x * 1, x);                                // not where denormals are flushed
  rules.add(!(x < y), y <= x);                        // not for a NaN
  rules.add(x / 3, x * (1.0 / 3));                    // not exact
  rules.add(call(Op::sdiv, i, 4), i >> 2);            // not for negative numbers
  rules.add(call(Op::umod, i, k), i & (k - 1));       // only for powers of two
  rules.add(i < i + 1, true);                         // not for the largest number
  rules.add(i & 0xffffffff, i);                       // not at 64 bits
  rules.add(call(Op::exp, x), call(Op::exp2, x * 1.4427)).approximate(); // too few digits
}

constexpr void write_idle_rule(RuleWriter &rules) {
  const Term i = rules.integer();
  rules.add(i + 0, i).when(never);
}

TEST(Rules, AWrongRuleIsCaught) {
  const RuleTable &wrong = pattern::compiled<write_wrong_rules>;
  for (const TableRule &rule : wrong.rules) {
    const std::string fault = RuleChecker(wrong, rule).check();
    EXPECT_TRUE(fault.starts_with("the result "))
        << op_info(wrong.nodes_of(rule)[rule.left_size - 1].op).name << ": " << fault;
  }
  const RuleTable &idle = pattern::compiled<write_idle_rule>;
  EXPECT_TRUE(RuleChecker(idle, idle.rules[0]).check().starts_with("the rule never fired"));
}

// What the passes report.

using AluPass = Result<bool> (*)(Shader &);
constexpr AluPass alu_passes[] = {[](Shader &shader) { return expand_functions(shader); },
                                  simplify_algebra, scalarize, lower_booleans_to_masks};

// Returns whether the pass changed the shader.
bool run_twice(AluPass pass, Shader &shader) {
  const Shader before = shader.clone();
  const bool changed = must(pass(shader));
  EXPECT_TRUE(is_sound(shader));
  EXPECT_EQ(changed, !equal(before, shader)) << print(before);
  const Shader once = shader.clone();
  EXPECT_FALSE(must(pass(shader))) << print(once);
  EXPECT_TRUE(is_same(shader, once));
  return changed;
}

TEST(AluPasses, ReportChangesTruthfully) {
  const Type types[] = {types::boolean.vector(2), types::f32, types::f32.vector(3), types::i32,
                        types::u32.vector(4)};
  const uint64_t constants[] = {8};
  for (const AluPass pass : alu_passes) {
    std::set<bool> answers;
    for (const RuleTable &table : {identity_rules(), algebra_rules(), expansion_rules()}) {
      for (const TableRule &rule : table.rules) {
        for (const Type &type : types) {
          Context context;
          if (auto example = make_example(context, table, rule, {&type, 1}, constants))
            answers.insert(run_twice(pass, example->shader));
        }
      }
    }
    EXPECT_EQ(answers, (std::set{false, true}));
  }
}

TEST(AluPasses, WorkOnSeveralFunctions) {
  Context context;
  const Shader original = parse_or_fail(context, R"(stage vertex
    var %in: input f32x2 location=0
    var %out: output f32x2 location=0
    function @choose(%p: bool, %v: f32x2, %w: f32x2): boolx2 {
      %0: f32x2 = ceil %v
      %1: f32x2 = fmul %w, f32x2(1.0)
      %2: f32x2 = select %p, %0, %1
      %3: boolx2 = flt %2, f32x2(0.5)
      return %3
    }
    function @main {
      %v: f32x2 = load %in
      %w: f32x2 = fneg %v
      %x: f32 = extract %v index=1
      %p: bool = flt %x, 0.25
      %q: boolx2 = call @choose(%p, %v, %w)
      %r: f32x2 = select %q, %v, %w
      store %out, %r
      return
    })");
  Shader shader = original.clone();
  for (const AluPass pass : alu_passes) {
    EXPECT_TRUE(run_twice(pass, shader));
    const eval::Verdict verdict = eval::compare(original, shader);
    EXPECT_EQ(verdict.status, eval::Status::ok) << verdict.message();
  }
}

} // namespace
} // namespace weft::test
