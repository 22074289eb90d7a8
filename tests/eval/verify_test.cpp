// Tests the verify call: it catches faults that are planted in passes, and nothing else.
#include "tests/common/cases.h"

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

// With an `--- other` section the two are compared; else the shader and its lowering.
TEST(Verify, Verdicts) {
  for_each_case("eval/verify/verdicts.test", [](const Case &test) {
    Context context;
    const Shader shader = must(test.input(context));
    const Target target = target_of(test);
    eval::VerifyOptions options = verify_options({&target});
    options.tolerance.arithmetic = test.has("arithmetic");
    options.run.fuel = 200'000;
    for (options.seed = 1; options.seed <= seeds; ++options.seed) {
      const eval::Verdict verdict =
          test.has("other")
              ? eval::compare(
                    shader, parse_or_fail(context, test.section("prelude") + test.section("other")),
                    options)
              : must(verify_pipeline(shader, {&target}, options));
      const char *const statuses[] = {"ok: ", "mismatch: ", "skipped: "};
      EXPECT_TRUE(passes_checks(statuses[static_cast<size_t>(verdict.status)] + verdict.message(),
                                test.section("check")));
    }
  });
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
  pipeline.descriptors.first_slot = [](void *, const DescriptorUse &) { return 0U; };
  const eval::Verdict verdict = must(verify_pipeline(shader, pipeline, verify_options(pipeline)));
  EXPECT_EQ(verdict.pass, "lower_descriptors");
  EXPECT_TRUE(verdict.instruction.starts_with("%y: f32x4 = txf")) << verdict.instruction;
}

} // namespace
} // namespace weft::test
