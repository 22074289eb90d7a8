// The pattern language: what a left side matches, what a right side builds, and the conditions.
#include "tests/common/support.h"

#include <weft/eval.h>
#include <weft/passes.h>
#include <weft/pattern.h>

namespace weft::test {
namespace {

using namespace pattern;

// A shader that loads some inputs, runs `body`, and stores its `%r`.
Shader shader_with(Context &context, const std::string &body, const std::string &modes = "") {
  const size_t start = body.find("%r: ") + 4;
  const std::string type = body.substr(start, body.find(' ', start) - start);
  std::string variables;
  std::string loads;
  int location = 0;
  for (const std::string input : {"x: f32", "y: f32", "z: f32", "h: f16", "v: f32x2", "i: i32",
                                  "j: i32", "u: u32", "p: bool"}) {
    const std::string name = "%in_" + input.substr(0, 1);
    variables += "var " + name + ": input" + input.substr(2) +
                 " location=" + std::to_string(location++) + "\n";
    loads += "%" + input + " = load " + name + "\n";
  }
  return parse_or_fail(context, "stage vertex\n" + modes + "\n" + variables + "var %out: output " +
                                    type + " location=0\nfunction @main {\n" + loads + body +
                                    "\nstore %out, %r\nreturn\n}");
}

struct Trial {
  const RuleTable &table;
  RewriteOptions options = {};
  std::string modes = {};

  // The rules turn `before` into `after`, leaving dead code aside.
  testing::AssertionResult turns(const std::string &before, const std::string &after) const {
    Context context;
    Shader shader = shader_with(context, before, modes);
    if (!rewrite(shader, {&table, 1}, options))
      return testing::AssertionFailure() << "no rule applied";
    must(verify(shader));
    Shader expected = shader_with(context, after, modes);
    must(remove_dead_code(shader));
    must(remove_dead_code(expected));
    return is_same(shader, expected);
  }

  bool applies(const std::string &body) const {
    Context context;
    Shader shader = shader_with(context, body, modes);
    return rewrite(shader, {&table, 1}, options);
  }
};

constexpr void write_commutative(RuleWriter &rules) {
  const Term a = rules.integer(), b = rules.integer(), c = rules.integer();
  rules.add(a * b + a * c, a * (b + c));
}

TEST(Pattern, CommutativeOpsMatchInEveryOrder) {
  const Trial trial{compiled<write_commutative>};
  for (const std::string first : {"%i, %j", "%j, %i"}) {
    for (const std::string second : {"%i, %u", "%u, %i"}) {
      EXPECT_TRUE(trial.turns("%0: i32 = imul " + first + "\n%1: i32 = imul " + second +
                                  "\n%r: i32 = iadd %0, %1",
                              "%0: i32 = iadd %j, %u\n%r: i32 = imul %i, %0"));
    }
  }
  EXPECT_FALSE(
      trial.applies("%0: i32 = imul %i, %i\n%1: i32 = imul %j, %u\n%r: i32 = iadd %0, %1"));
}

constexpr void write_deep(RuleWriter &rules) {
  const Term i = rules.integer();
  Term sum = i;
  for (int count = 1; count < 40; ++count)
    sum = sum + i;
  rules.add(sum, i * 40);
}

TEST(Pattern, ALeftSideMayBeDeep) {
  const auto sum_of = [](int terms) {
    std::string body = "%s1: i32 = iadd %i, %i\n";
    for (int count = 2; count < terms - 1; ++count)
      body +=
          "%s" + std::to_string(count) + ": i32 = iadd %i, %s" + std::to_string(count - 1) + "\n";
    return body + "%r: i32 = iadd %s" + std::to_string(terms - 2) + ", %i";
  };
  const Trial trial{compiled<write_deep>};
  EXPECT_TRUE(trial.turns(sum_of(40), "%r: i32 = imul %i, 40"));
  EXPECT_FALSE(trial.applies(sum_of(39)));
}

constexpr void write_shared(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  const Term square = x * x;
  rules.add(call(Op::pow, x, 4), square * square);
  const Term difference = x - y;
  rules.add(difference * -difference, -(difference * difference));
}

TEST(Pattern, ANamedTermIsOneInstruction) {
  const Trial trial{compiled<write_shared>};
  EXPECT_TRUE(trial.turns("%r: f32 = pow %x, 4.0", "%0: f32 = fmul %x, %x\n%r: f32 = fmul %0, %0"));
  EXPECT_TRUE(trial.turns("%0: f32 = fsub %x, %y\n%1: f32 = fneg %0\n%r: f32 = fmul %1, %0",
                          "%0: f32 = fsub %x, %y\n%1: f32 = fmul %0, %0\n%r: f32 = fneg %1"));
  EXPECT_FALSE(trial.applies("%0: f32 = fsub %x, %y\n%1: f32 = fsub %x, %z\n%2: f32 = fneg %1\n"
                             "%r: f32 = fmul %0, %2"));
}

constexpr void write_halving(RuleWriter &rules) {
  const Term x = rules.real();
  rules.add(x / 2, x * 0.5).when(keeps_denormals);
}

TEST(Pattern, NumbersTakeTheTypeOfTheTermBesideThem) {
  const Trial trial{compiled<write_halving>};
  EXPECT_TRUE(trial.turns("%r: f32 = fdiv %x, 2.0", "%r: f32 = fmul %x, 0.5"));
  EXPECT_TRUE(trial.turns("%r: f16 = fdiv %h, f16(2.0)", "%r: f16 = fmul %h, f16(0.5)"));
  EXPECT_TRUE(trial.turns("%r: f32x2 = fdiv %v, f32x2(2.0)", "%r: f32x2 = fmul %v, f32x2(0.5)"));
  EXPECT_FALSE(trial.applies("%r: f32x2 = fdiv %v, f32x2(2.0, 3.0)"));
  EXPECT_FALSE(trial.applies("%r: f32 = fdiv 2.0, %x"));
  EXPECT_FALSE(
      (Trial{trial.table, {}, "mode denorm_flush_to_zero=32"}.applies("%r: f32 = fdiv %x, 2.0")));
}

// The check that docs/reference/patterns.md shows.
TEST(Pattern, AnExampleCanBeComparedInTheInterpreter) {
  const RuleTable &table = compiled<write_halving>;
  Context context;
  const Type types[] = {types::f16.vector(3)};
  const uint64_t constants[] = {0};
  const std::optional<Example> example =
      make_example(context, table, table.rules[0], types, constants);
  ASSERT_TRUE(example);
  EXPECT_EQ(example->shader.type(example->root), types[0]);
  Shader after = example->shader.clone();
  EXPECT_TRUE(apply_rule(after, example->root, table, table.rules[0]));
  EXPECT_EQ(eval::compare(example->shader, after).status, eval::Status::ok);
  EXPECT_FALSE(make_example(context, table, table.rules[0], {&types::i32, 1}, constants));
}

constexpr void write_typed(RuleWriter &rules) {
  const Term half = rules.real({.widths = 16});
  const Term x = rules.real(), scalar = rules.real();
  const Term i = rules.integer();
  rules.add(cast(Op::f2f, cast(Op::f2f, half, types::f32), half), half);
  rules.add(call(Op::sqrt, half), call(Op::sqrt, cast(Op::f2f, half, types::f32)));
  rules.add(call(Op::u2f, i) < 0, false);
  rules.add(call(Op::fscale, x, scalar), x * scalar);
  rules.add((-x)[1], -x[1]);
  rules.add(i + 0, i);
}

TEST(Pattern, TypesAreMatchedAndResultsAreConverted) {
  const Trial trial{compiled<write_typed>};
  EXPECT_TRUE(trial.applies("%0: f32 = f2f %h\n%r: f16 = f2f %0"));
  EXPECT_FALSE(trial.applies("%0: f64 = f2f %h\n%r: f16 = f2f %0"));
  EXPECT_FALSE(trial.applies("%0: f32 = f2f %h\n%r: f64 = f2f %0"));
  EXPECT_TRUE(
      trial.turns("%r: f16 = sqrt %h", "%0: f32 = f2f %h\n%1: f32 = sqrt %0\n%r: f16 = f2f %1"));
  EXPECT_FALSE(trial.applies("%r: f32 = sqrt %x"));
  EXPECT_TRUE(trial.applies("%0: f64 = u2f %u\n%r: bool = flt %0, f64(0.0)"));
  EXPECT_TRUE(trial.turns("%r: f32x2 = fscale %v, %x",
                          "%0: f32x2 = construct %x, %x\n%r: f32x2 = fmul %v, %0"));
  EXPECT_TRUE(trial.turns("%r: u32 = iadd %i, 0", "%r: u32 = bitcast %i"));
}

TEST(Pattern, AttributesThatDecideTheResultMustMatch) {
  const Trial trial{compiled<write_typed>};
  EXPECT_FALSE(trial.applies("%0: f32 = f2f %h\n%r: f16 = f2f %0 rounding=rtz"));
  EXPECT_TRUE(trial.turns("%0: f32x2 = fneg %v\n%r: f32 = extract %0 index=1",
                          "%0: f32 = extract %v index=1\n%r: f32 = fneg %0"));
  EXPECT_FALSE(trial.applies("%0: f32x2 = fneg %v\n%r: f32 = extract %0 index=0"));
}

constexpr void write_negation(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  const Term i = rules.integer(), j = rules.integer();
  rules.add(x + -y, x - y);
  rules.add(i + -j, i - j);
  rules.add(x * 2, x + x).exact_steps();
}

TEST(Pattern, PrecisionAndFloatControlsCarryOver) {
  const Trial trial{compiled<write_negation>};
  const auto sum = [](const std::string &inner, const std::string &outer) {
    return "%0: f32 = fneg %y " + inner + "\n%r: f32 = fadd %x, %0 " + outer;
  };
  for (const std::string attrs : {"relaxed", "exact", "fast_math=given|not_nan"})
    EXPECT_TRUE(trial.turns(sum(attrs, attrs), "%r: f32 = fsub %x, %y " + attrs));
  EXPECT_TRUE(trial.turns(sum("", "relaxed"), "%r: f32 = fsub %x, %y"));
  EXPECT_FALSE(trial.applies(sum("exact", "")));
  EXPECT_TRUE(trial.turns("%0: i32 = ineg %j\n%r: i32 = iadd %i, %0 no_signed_wrap",
                          "%r: i32 = isub %i, %j"));
  EXPECT_TRUE(trial.turns("%r: f32 = fmul %x, 2.0 relaxed", "%r: f32 = fadd %x, %x exact"));
}

bool is_odd(const Match &match) { return match.constant().value_or(0) % 2 == 1; }
uint64_t half_of(const Match &match) { return *match.constant() / 2; }

constexpr void write_constants(RuleWriter &rules) {
  const Term i = rules.integer();
  const Term k = rules.integer({.only_constants = true}),
             l = rules.integer({.only_constants = true});
  const Term x = rules.real(), divisor = rules.real({.only_constants = true});
  rules.add((i + k) + l, i + (k + l));
  rules.add(call(Op::udiv, i, k), call(Op::udiv, i >> 1, computed(half_of, k))).unless(is_odd, k);
  rules.add(call(Op::umod, i, k), i & (k - 1)).when(is_power_of_two, k);
  rules.add(x / divisor, x * (1 / divisor));
}

TEST(Pattern, ConstantsAreTestedComputedAndFolded) {
  const Trial trial{compiled<write_constants>};
  EXPECT_TRUE(trial.turns("%0: i32 = iadd 6, %i\n%r: i32 = iadd 3, %0", "%r: i32 = iadd %i, 9"));
  EXPECT_FALSE(trial.applies("%0: i32 = iadd %i, %j\n%r: i32 = iadd %0, 3"));
  EXPECT_TRUE(trial.turns("%r: u32 = umod %u, 8u", "%r: u32 = iand %u, 7u"));
  EXPECT_FALSE(trial.applies("%r: u32 = umod %u, 12u"));
  // The rule applies again to what it made.
  EXPECT_TRUE(trial.turns("%r: u32 = udiv %u, 12u",
                          "%0: u32 = ushr %u, 1u\n%1: u32 = ushr %0, 1u\n%r: u32 = udiv %1, 3u"));
  EXPECT_TRUE(trial.turns("%r: f32 = fdiv %x, 4.0", "%r: f32 = fmul %x, 0.25"));
}

constexpr void write_ranges(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer();
  const Term x = rules.real();
  rules.add(call(Op::sshr, i, j), i >> j).when(is_within<0, INT64_MAX>, i);
  rules.add(i & -4, i).when(has_zero_bits<3>, i);
  rules.add(call(Op::fclamp, x, 0, 1), x).when(is_within<0, 1>, x);
}

TEST(Pattern, WithoutAnAnalysisOnlyConstantsHaveRanges) {
  const Trial trial{compiled<write_ranges>};
  EXPECT_TRUE(trial.turns("%r: i32 = sshr 100, %j", "%r: i32 = ushr 100, %j"));
  EXPECT_FALSE(trial.applies("%r: i32 = sshr -100, %j"));
  EXPECT_FALSE(trial.applies("%r: i32 = sshr %i, %j"));
  EXPECT_TRUE(trial.applies("%r: i32x2 = iand i32x2(4, 8), i32x2(-4)"));
  EXPECT_FALSE(trial.applies("%r: i32x2 = iand i32x2(4, 9), i32x2(-4)"));
  EXPECT_TRUE(trial.applies("%r: f32x2 = fclamp f32x2(0.25, 1.0), f32x2(0.0), f32x2(1.0)"));
  EXPECT_FALSE(trial.applies("%r: f32x2 = fclamp f32x2(0.25, 1.5), f32x2(0.0), f32x2(1.0)"));
  EXPECT_FALSE(trial.applies("%r: f32 = fclamp f32(0x7fc00000), 0.0, 1.0"));
  EXPECT_FALSE(trial.applies("%r: f32 = fclamp %x, 0.0, 1.0"));
}

TEST(Pattern, ACallbackGivesOtherRanges) {
  Range known;
  const auto give = [](void *user, const Shader &, Value) { return *static_cast<Range *>(user); };
  const Trial trial{compiled<write_ranges>, {.user = &known, .range_of = give}};
  known = {.min = 0, .max = 252, .zero_bits = 3};
  EXPECT_TRUE(trial.turns("%r: i32 = sshr %i, %j", "%r: i32 = ushr %i, %j"));
  EXPECT_TRUE(trial.applies("%r: i32 = iand %i, -4"));
  known = {.min = -2, .max = 252, .zero_bits = 1};
  EXPECT_FALSE(trial.applies("%r: i32 = sshr %i, %j"));
  EXPECT_FALSE(trial.applies("%r: i32 = iand %i, -4"));
  known = {.lowest = 0, .highest = 0.5};
  EXPECT_FALSE(trial.applies("%r: f32 = fclamp %x, 0.0, 1.0"));
  known.may_be_nan = false;
  EXPECT_TRUE(trial.applies("%r: f32 = fclamp %x, 0.0, 1.0"));
}

constexpr void write_for_target(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  rules.add(x - y, x + -y).unless(root_is_native).when(is_native<Op::fneg>);
}

TEST(Pattern, ConditionsAskTheTarget) {
  const auto has = [](void *, Op op, Type type) { return op == Op::fneg || type == types::f32; };
  const Trial trial{compiled<write_for_target>, {.is_native = has}};
  EXPECT_TRUE(trial.turns("%r: f16 = fsub %h, %h", "%0: f16 = fneg %h\n%r: f16 = fadd %h, %0"));
  EXPECT_FALSE(trial.applies("%r: f32 = fsub %x, %y"));
  EXPECT_FALSE(Trial{trial.table}.applies("%r: f16 = fsub %h, %h"));
}

constexpr void write_inexact(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real(), z = rules.real();
  rules.add(x * y + z, call(Op::fma_fused, x, y, z)).inexact(FastMath::contract);
}

TEST(Pattern, AnInexactRuleNeedsLeaveFromTheCallerAndTheShader) {
  const RuleTable &table = compiled<write_inexact>;
  const auto sum = [](const std::string &attrs) {
    return "%0: f32 = fmul %x, %y " + attrs + "\n%r: f32 = fadd %z, %0 " + attrs;
  };
  const auto applies = [&](const std::string &modes, const std::string &attrs = "") {
    return Trial{table, {.allow_inexact = true}, modes}.applies(sum(attrs));
  };
  EXPECT_FALSE(Trial{table}.applies(sum("")));
  EXPECT_TRUE(
      (Trial{table, {.allow_inexact = true}}.turns(sum(""), "%r: f32 = fma_fused %x, %y, %z")));
  EXPECT_FALSE(applies("", "exact"));
  EXPECT_FALSE(applies("", "fast_math=given|reciprocal"));
  EXPECT_TRUE(applies("", "fast_math=given|contract"));
  for (const std::string mode : {"denorm_preserve", "denorm_flush_to_zero", "rounding_rte",
                                 "rounding_rtz", "signed_zero_inf_nan_preserve"}) {
    EXPECT_FALSE(applies("mode " + mode + "=32")) << mode;
    EXPECT_TRUE(applies("mode " + mode + "=16")) << mode;
  }
  const auto defaults = [](const std::string &width, Set<FastMath> flags) {
    return "mode fast_math_" + width + "=" + std::to_string((flags | FastMath::given).bits);
  };
  EXPECT_TRUE(applies(defaults("32", FastMath::contract)));
  EXPECT_FALSE(applies(defaults("32", FastMath::not_nan)));
  EXPECT_FALSE(applies(defaults("16", FastMath::contract)));
  EXPECT_TRUE(applies(defaults("32", FastMath::not_nan), "fast_math=given|contract"));
}

constexpr void write_in_place(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer();
  const Term p = rules.boolean();
  rules.add(i + -j, i - j);
  rules.add(i - i, 0); // NOLINT(misc-redundant-expression)
  rules.add(i | 0, i);
  rules.add(~i & ~j, ~(i | j));
  rules.add(select(p, true, false), p);
}

TEST(Pattern, RewritingInPlaceMakesNoInstruction) {
  Context context;
  Shader shader(context, Stage::vertex);
  Value root;
  const auto rewritten = [&](const std::string &body) {
    shader = shader_with(context, body);
    root = shader.operand(shader.previous(shader.previous(shader.last())), 1);
    return rewrite_in_place(shader, root, compiled<write_in_place>);
  };
  Value result = rewritten("%0: i32 = ineg %j\n%r: i32 = iadd %i, %0 relaxed");
  EXPECT_EQ(result, root);
  EXPECT_TRUE(
      is_same(shader, shader_with(context, "%0: i32 = ineg %j\n%r: i32 = isub %i, %j relaxed")));
  result = rewritten("%0: i32 = ineg %i\n%r: i32 = iadd %i, %0");
  EXPECT_EQ(shader.constant_bits(result), 0);
  result = rewritten("%r: i32 = ior %i, 0");
  EXPECT_EQ(result, shader.operand(root, 0));
  // These would need a bitcast, an `ior` and a construct.
  EXPECT_FALSE(rewritten("%r: u32 = ior %i, 0"));
  EXPECT_FALSE(rewritten("%0: i32 = inot %i\n%1: i32 = inot %j\n%r: i32 = iand %0, %1"));
  EXPECT_FALSE(rewritten("%r: boolx2 = select %p, boolx2(true), boolx2(false)"));
}

constexpr void write_endless(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer();
  rules.add(i + j, j + i);
}

TEST(Pattern, RulesThatNeverFinishMeetALimit) {
  Context context;
  context.limits.instructions = 1000;
  context.limits.steps = 1000;
  const RuleTable &table = compiled<write_endless>;
  Shader shader = shader_with(context, "%r: i32 = iadd %i, %j");
  Shader copy = shader.clone();
  const Value root = copy.operand(copy.previous(copy.previous(copy.last())), 1);
  const Result<bool> rewritten = attempt([&] { return rewrite(shader, {&table, 1}); });
  ASSERT_FALSE(rewritten);
  EXPECT_EQ(rewritten.error().kind, ErrorKind::limit);
  EXPECT_EQ(rewritten.error().instruction, "iadd");
  const Result<Value> in_place = attempt([&] { return rewrite_in_place(copy, root, table); });
  ASSERT_FALSE(in_place);
  EXPECT_EQ(in_place.error().kind, ErrorKind::limit);
}

// The compiler reports these for a table. A writer that runs in a program throws them.
TEST(Pattern, MistakesInARuleAreRefused) {
  const auto mistake = [](void (*write)(RuleWriter &rules, Term x, Term i)) {
    RuleWriter rules;
    const Result<> written = attempt([&] { write(rules, rules.real(), rules.integer()); });
    return written ? "" : written.error().cause;
  };
  EXPECT_EQ(mistake([](RuleWriter &rules, Term x, Term i) { rules.add(-x, i); }),
            "a variable is missing from the left side");
  EXPECT_EQ(mistake([](RuleWriter &rules, Term, Term i) { rules.add(i * 0.5, i); }),
            "the number does not fit the class of the term beside it");
  EXPECT_EQ(mistake([](RuleWriter &rules, Term, Term i) { rules.add(i / 1, i); }),
            "the operator does not apply to this class of term");
  EXPECT_EQ(mistake([](RuleWriter &rules, Term x, Term) { rules.add(-x, call(Op::f2f, x)); }),
            "a term of the right side has no type: use cast() or like()");
  EXPECT_EQ(mistake([](RuleWriter &rules, Term x, Term i) { rules.add(-x, x).when(is_odd, i); }),
            "a condition takes terms of the left side");
}

} // namespace
} // namespace weft::test
