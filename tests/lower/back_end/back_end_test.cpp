// Runs cases through a target's whole pipeline, and checks the lists of ops.
//
// The target is a built-in one or `minimal`, and a `--- back_end` section gives keys that change
// it. Each result is also compared with its input in the interpreter, and held to the target's
// list.
#include "tests/common/passes.h"

#include <weft/driver.h>
#include <weft/verify_target.h>

#include <algorithm>

namespace weft::test {
namespace {

// Reading a description checks all its lowerings, which is slow, so each is read once.
const Target &target_for(const Case &test) {
  static std::map<std::string, Target> known;
  const std::string name = test.option("target", "generic");
  const std::string text = name == "minimal" ? read_file("lower/targets/minimal.json")
                                             : R"({"base": ")" + name + R"(", "back_end": {)" +
                                                   test.section("back_end") + "}}";
  if (!known.contains(text))
    known.emplace(text, must(target_from_json(text)));
  return known.at(text);
}

bool is_on_list(const Target &target, Op op) {
  return std::ranges::count(remaining_ops(target), op, &RemainingOp::op) == 1;
}

TEST(BackEnd, Cases) {
  run_cases("lower/back_end", [](const Case &test, Shader &shader) {
    const Target &target = target_for(test);
    const DriverOptions driver = DriverOptions::back_end(test.option("robust") == "yes");
    const std::string skip = test.option("skip");
    const PipelineOptions options = {.target = &target, .driver = &driver, .skip = skip};
    const Shader before = shader.clone();
    Result<> result = run_checked_pipeline(shader, options);
    if (!result)
      return result;
    EXPECT_TRUE(has_same_results(test, before, shader, verify_options(options)));
    for (const Value v : shader.walk())
      EXPECT_TRUE(is_on_list(target, shader.op(v)) || !skip.empty()) << op_info(shader.op(v)).name;
    return result;
  });
}

TEST(BackEnd, EachBuiltInDescriptionIsSound) {
  for (const BuiltinTarget &builtin : builtin_targets()) {
    const Result<> checked = check_back_end(must(builtin_target(builtin.name)));
    EXPECT_TRUE(checked) << builtin.name << ": " << checked.error().message();
  }
}

TEST(BackEnd, TheExamplesOfTheManualLoad) {
  Target target = must(target_from_json(read_file("../examples/my-gpu.json")));
  target.back_end.ops.set({Op::frcp}, {});
  EXPECT_TRUE(passes_checks(check_back_end(target).error().cause,
                            "no chain of lowerings takes `frcp` on f32"));
  const Target older = must(target_from_json(
      R"({"base": "v3d", "back_end": {"ops": {"fsat": false}, "lacks": {"subgroups": true}}})"));
  EXPECT_FALSE(is_on_list(older, Op::fsat));
  EXPECT_FALSE(is_on_list(older, Op::ballot));
}

TEST(BackEnd, V3dHasAtMostFiftyAluOps) {
  const auto is_arithmetic = [](const RemainingOp &it) {
    return traits_of(it.op).has(Trait::alu) || is_mask_op(it.op);
  };
  EXPECT_LE(std::ranges::count_if(remaining_ops(must(builtin_target("v3d"))), is_arithmetic), 50);
}

// So the target really lacks everything that has a lowering.
TEST(BackEnd, TheMinimalTargetCanSpareNoOp) {
  const Target minimal = must(target_from_json(read_file("lower/targets/minimal.json")));
  for (const Op op : all_ops()) {
    if (!minimal.back_end.ops.has(op))
      continue;
    Target target = minimal;
    target.back_end.ops.set({op}, {});
    const Result<> checked = check_back_end(target);
    ASSERT_FALSE(checked) << op_info(op).name;
    EXPECT_TRUE(passes_checks(checked.error().cause, "`" + std::string(op_info(op).name)));
  }
}

} // namespace
} // namespace weft::test
