// Tests the verify call: it catches faults that are planted in passes, and nothing else.
#include "tests/common/cases.h"

#include <weft/driver.h>
#include <weft/verify_target.h>

#include <algorithm>

namespace weft::test {
namespace {

using Words = std::vector<std::string>;

// The first instruction with the op, or as in "fmul#2" a later one.
Value find_instruction(const Shader &shader, const std::string &word) {
  const size_t mark = word.find('#');
  int left = mark == std::string::npos ? 1 : std::stoi(word.substr(mark + 1));
  for (const Value v : shader.walk()) {
    if (shader.info(shader.op(v)).name == word.substr(0, mark) && --left == 0)
      return v;
  }
  throw std::runtime_error("there is no " + word + " in\n" + print(shader));
}

// tests/eval/verify/faults.test lists the actions.
void plant(Shader &shader, const Words &words) {
  const std::string &action = words.at(0);
  const Value v = find_instruction(shader, words.at(1));
  const auto number = [&](size_t index) {
    return static_cast<uint32_t>(std::stoul(words.at(index)));
  };
  if (action == "make") {
    shader.set_op(v, op_from_name(words.at(2)).value());
  } else if (action == "swap") {
    const Value first = shader.operand(v, number(2));
    shader.set_operand(v, number(2), shader.operand(v, number(3)));
    shader.set_operand(v, number(3), first);
  } else if (action == "set") {
    const auto attribute = std::ranges::find(all_attributes(), words.at(2), &AttributeInfo::name);
    shader.set(v, attribute->field, number(3));
  } else if (action == "give") {
    const Type type = shader.type(shader.operand(v, number(2)));
    shader.set_operand(v, number(2),
                       shader.splat(type, eval::Scalar::of(type, std::stod(words.at(3))).bits));
  } else {
    shader.replace(v, action == "skip" ? shader.operand(v, 0) : Value{});
  }
}

Target target_of(const Case &test) {
  Target target = must(test.has("target_file") ? target_from_json(test.section("target_file"))
                                               : builtin_target(test.option("target", "generic")));
  if (test.has("packing"))
    target.packing_override = from_name<Packing>(test.option("packing"));
  return target;
}

// The standard pipeline as transformations, with the case's fault in one of them.
std::vector<eval::Transformation> faulty_pipeline(const Case &test,
                                                  const PipelineOptions &pipeline) {
  std::vector<eval::Transformation> passes;
  for (const std::string name :
       {"inline_calls", "split_aggregates", "promote_locals", "simplify", "remove_dead_code",
        "lower_textures", "lower_descriptors", "trim_textures"}) {
    passes.push_back({name, [&, name](Shader &shader) {
                        Result<> result = run_passes(shader, name, pipeline);
                        if (name == test.option("in", "lower_textures"))
                          plant(shader, test.list("plant"));
                        return result;
                      }});
  }
  return passes;
}

constexpr uint64_t seeds = 4;

TEST(Verify, CatchesPlantedFaultsAndNamesThePass) {
  for_each_case("eval/verify/faults.test", [](const Case &test) {
    Context context;
    const Shader shader = must(test.input(context));
    const Target target = target_of(test);
    eval::VerifyOptions options = verify_options({&target});
    for (options.seed = 1; options.seed <= seeds; ++options.seed) {
      const eval::Verdict sound = must(verify_pipeline(shader, {&target}, options));
      EXPECT_EQ(sound.status, eval::Status::ok) << sound.message();
      const PipelineOptions pipeline{&target};
      const eval::Verdict faulty =
          must(eval::verify_passes(shader, faulty_pipeline(test, pipeline), options));
      ASSERT_EQ(faulty.status, eval::Status::mismatch) << faulty.message();
      EXPECT_EQ(faulty.pass, test.option("in", "lower_textures"));
      EXPECT_NE(faulty.expected, faulty.actual);
      EXPECT_TRUE(faulty.message().ends_with("(seed " + std::to_string(options.seed) + ")"));
      EXPECT_TRUE(passes_checks(faulty.message(), test.section("check")));
    }
  });
}

// The `other` section, or the `ir` section with the first `change` in it replaced by `to`.
std::string other_text(const Case &test) {
  if (test.has("other"))
    return test.section("prelude") + test.section("other");
  std::string text = test.section("prelude") + test.section("ir");
  const size_t at = text.find(test.option("change"));
  if (at == std::string::npos)
    throw std::runtime_error("the shader has no `" + test.option("change") + "`");
  return text.replace(at, test.option("change").size(), test.option("to"));
}

// Compares the shader with another, if the case gives one, and else with its lowering.
void check_verdicts(const std::string &path) {
  for_each_case(path, [](const Case &test) {
    Context context;
    const Shader shader = must(test.input(context));
    const Target target = target_of(test);
    eval::VerifyOptions options = verify_options({&target});
    options.tolerance.arithmetic = test.has("arithmetic");
    options.tolerance.races = test.has("races");
    options.run.fuel = 200'000;
    if (test.has("robust"))
      options.robustness = {true, true, true};
    for (options.seed = 1; options.seed <= seeds; ++options.seed) {
      const eval::Verdict verdict =
          test.has("other") || test.has("change")
              ? eval::compare(shader, parse_or_fail(context, other_text(test)), options)
              : must(verify_pipeline(shader, {&target}, options));
      const char *const statuses[] = {"ok: ", "mismatch: ", "skipped: "};
      EXPECT_TRUE(passes_checks(statuses[static_cast<size_t>(verdict.status)] + verdict.message(),
                                test.section("check")));
    }
  });
}

TEST(Verify, Verdicts) { check_verdicts("eval/verify/verdicts.test"); }
TEST(Verify, EdgeValues) { check_verdicts("eval/verify/edge_values.test"); }
TEST(Verify, Annotations) { check_verdicts("eval/verify/annotations.test"); }
TEST(Verify, Races) { check_verdicts("eval/verify/races.test"); }
TEST(Verify, Launch) { check_verdicts("eval/verify/launch.test"); }
TEST(Verify, Steering) { check_verdicts("eval/verify/steering.test"); }

// The analysis trusts the definition, which says that the result follows from the operand.
TEST(Verify, FindsAValueThatIsWronglyCalledUniform) {
  Context context;
  must(context.define_intrinsic({.number = 0,
                                 .name = "lane_secret",
                                 .signature = "i32 (i32)",
                                 .reads = false,
                                 .writes = false}));
  const Shader shader = parse_or_fail(context, R"(
    var %out: output i32 location=0
    function @main {
      %secret: i32 = lane_secret 0
      %none: i32 = imul %secret, 0
      store %out, %none
      return
    })");
  uint64_t calls = 0;
  eval::VerifyOptions options;
  options.run.intrinsic = [&](Op, Attrs, auto, std::span<eval::Scalar> result) {
    result[0] = {types::i32, calls++ % 2};
  };
  EXPECT_TRUE(
      passes_checks(eval::compare(shader, shader, options).message(),
                    "`%secret: i32 = lane_secret 0`: the divergence analysis calls it uniform, "
                    "but it is 0 in lane 0 and 1 in lane 1"));
}

// Runs the standard pipeline with a pass that makes the first instruction with this op always true.
eval::Verdict verify_without_check(const Shader &shader, PipelineOptions pipeline, std::string op,
                                   std::string_view after) {
  const Pass drop_check{"drop_check", "", [](Shader &changed, const PipelineOptions &options) {
                          const Value v =
                              find_instruction(changed, *static_cast<std::string *>(options.user));
                          changed.replace(v, changed.splat(changed.type(v), 1));
                          return Result<bool>(true);
                        }};
  const eval::Verdict sound = must(verify_pipeline(shader, pipeline, verify_options(pipeline)));
  EXPECT_EQ(sound.status, eval::Status::ok) << sound.message();
  const Insertion insertion{&drop_check, Insertion::after, after};
  pipeline.insertions = {&insertion, 1};
  pipeline.user = &op;
  return must(verify_pipeline(shader, pipeline, verify_options(pipeline)));
}

TEST(Verify, FindsARemovedCheckOfABuffersBounds) {
  Context context;
  const Shader shader = parse_or_fail(context, R"(
    struct $List block {
      items: array<i32, stride=4> offset=0
    }
    var %list: storage $List set=0 binding=0
    var %n: input i32 location=0 flat
    var %out: output i32 location=0
    function @main {
      %i: i32 = load %n
      %items: ptr<storage, array<i32, stride=4>> = deref_member %list index=0
      %item: ptr<storage, i32> = deref_element %items, %i
      %old: i32 = load %item
      store %item, 7
      store %out, %old
      return
    })");
  for (const DescriptorStyle style : {DescriptorStyle::flat, DescriptorStyle::memory}) {
    const DriverOptions driver = DriverOptions::all(style);
    EXPECT_TRUE(passes_checks(
        verify_without_check(shader, {.driver = &driver}, "ult", "lower_memory").message(),
        "drop_check changes the result ... expected ... and got"));
    EXPECT_TRUE(passes_checks(
        verify_without_check(shader, {.driver = &driver}, "ult#2", "lower_memory").message(),
        "drop_check weakens the shader at `store_...: it stores out of bounds"));
  }
}

TEST(Verify, FindsARemovedCheckOfAnImage) {
  for (const std::string access :
       {"%texel: f32x4 = image_deref_load %canvas, %at, 0, 0 dim=2d format=rgba8\nstore %out, "
        "%texel",
        "%texel: f32x4 = txf texture_deref=%map, coord=%at, lod=0 dim=2d\nstore %out, %texel",
        "image_deref_store %canvas, %at, 0, 0, f32x4(1.0) dim=2d format=rgba8"}) {
    Context context;
    const Shader shader = parse_or_fail(context, R"(
      var %canvas: descriptor image<2d, f32, storage, format=rgba8> set=0 binding=0
      var %map: descriptor image<2d, f32> set=0 binding=1
      var %n: input i32x2 location=0 flat
      var %out: output f32x4 location=0
      function @main {
        %at: i32x2 = load %n
        )" + access + "\nreturn\n}");
    for (const auto &[rule, check] :
         {std::pair(Lowering::robust_image, "all"), std::pair(Lowering::null_descriptor, "ine")}) {
      Target target = must(builtin_target("generic"));
      target.rules.set(rule, true);
      EXPECT_EQ(verify_without_check(shader, {&target}, check, "lower_textures").pass, "drop_check")
          << access;
    }
  }
}

// x / 3 as x * (1 / 3) differs in the last bit for a third of all x.
Result<bool> divide_by_product(Shader &shader, const PipelineOptions &) {
  Builder b(shader);
  const Value quotient = find_instruction(shader, "fdiv");
  b.before(quotient);
  shader.replace(quotient,
                 b.alu(Op::fmul, {shader.operand(quotient, 0), b.real(types::f32, 1.0 / 3)}));
  return true;
}

TEST(Verify, AllowsForWhatAnInsertedPassSaysItChanges) {
  Context context;
  const Shader shader = parse_or_fail(context, R"(
    var %in: input f32 location=0
    var %out: output f32 location=0
    function @main {
      %x: f32 = load %in
      %third: f32 = fdiv %x, 3.0
      store %out, %third
      return
    })");
  Pass pass = {"divide_by_product", "", divide_by_product};
  const Insertion insertion = {&pass, Insertion::after, "simplify"};
  const PipelineOptions pipeline = {.insertions = {&insertion, 1}};
  const auto status = [&] {
    return must(verify_pipeline(shader, pipeline, verify_options(pipeline))).status;
  };
  EXPECT_EQ(status(), eval::Status::mismatch);
  pass.inexact = Inexact::arithmetic;
  EXPECT_EQ(status(), eval::Status::ok);
}

// The first shader stops at once, so it uses no fuel and no test compares a result.
TEST(Verify, ASecondShaderThatNeverEndsIsChargedToTheBudgetToo) {
  Context context;
  must(context.define_intrinsic({.number = 0, .name = "tick", .signature = "i32 (i32)"}));
  const Shader stops = parse_or_fail(context, R"(
    var %out: output i32 location=0
    function @main {
      if undef(bool) {
        return
      }
      store %out, 1
      return
    })");
  const Shader endless = parse_or_fail(context, R"(
    var %out: output i32 location=0
    function @main {
      loop @l {
        %t: i32 = tick 0
        continue @l
      } continuing {
        repeat @l
      }
      store %out, 1
      return
    })");
  uint64_t ticks = 0;
  eval::VerifyOptions options;
  options.run = {.fuel = 3000, .intrinsic = [&](Op, Attrs, auto, auto) { ++ticks; }};
  EXPECT_EQ(eval::compare(stops, endless, options).status, eval::Status::skipped);
  EXPECT_GT(ticks, 0U);
  EXPECT_LT(ticks, 1U << 20); // the least that one test allows a second shader
}

TEST(Verify, NamesAPassThatLeavesInvalidIr) {
  Context context;
  const Shader shader = parse_or_fail(context, "function @main {\nreturn\n}");
  const eval::Transformation passes[] = {{"careless", [](Shader &changed) {
                                            changed.remove(find_instruction(changed, "return"));
                                            return Result<>();
                                          }}};
  EXPECT_TRUE(
      eval::verify_passes(shader, passes).error().cause.starts_with("careless leaves invalid IR"));
}

TEST(Verify, NamesThePipelinesPassForADriversWrongSlots) {
  Context context;
  const Shader shader = parse_or_fail(context, R"(
    var %a: descriptor image<2d, f32> set=0 binding=0
    var %b: descriptor image<2d, f32> set=0 binding=1
    var %out: output f32x4 location=0
    function @main {
      %x: f32x4 = txf texture_deref=%a, coord=i32x2(1), lod=0 dim=2d
      %y: f32x4 = txf texture_deref=%b, coord=i32x2(1), lod=0 dim=2d
      %sum: f32x4 = fadd %x, %y
      store %out, %sum
      return
    })");
  const Target target = must(builtin_target("nouveau"));
  PipelineOptions pipeline{&target};
  pipeline.descriptors.find = [](void *, Builder &, const DescriptorRequest &) {
    return DescriptorAnswer{.slot = 0};
  };
  const eval::Verdict verdict = must(verify_pipeline(shader, pipeline, verify_options(pipeline)));
  EXPECT_EQ(verdict.pass, "lower_descriptors");
  EXPECT_TRUE(verdict.instruction.starts_with("%y: f32x4 = txf")) << verdict.instruction;
}

} // namespace
} // namespace weft::test
