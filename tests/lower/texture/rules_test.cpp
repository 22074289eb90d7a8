// Runs the texture rules' data files, and tests what a data file cannot say.
//
// A case's target is its `target` option or its `--- target` file, with the `rules` option turned
// on and the `packing` option as the override. `passes` is a list of names, or `standard`.
#include "tests/lower/texture/checks.h"
#include "tests/support/cases.h"

namespace weft::test {

namespace {

Target target_of(const Case &test) {
  Target target =
      must(test.sections.contains("target") ? target_from_json(test.section("target"))
                                            : builtin_target(test.option("target", "generic")));
  for (const std::string &rule : test.list("rules"))
    target.rules.set(from_name<Lowering>(rule).value());
  if (test.has("rules") && target.gradient_cases.empty())
    target.gradient_cases = Set<GradientCase>(0xff);
  if (test.has("packing"))
    target.packing_override = from_name<Packing>(test.option("packing")).value();
  return target;
}

Result<> lower_case(const Case &test, Shader &shader) {
  const Target target = target_of(test);
  const std::string passes = test.option("passes", "standard");
  const Result<> outcome = passes == "standard" ? run_standard_pipeline(shader, {&target})
                                                : run_passes(shader, passes, {&target});
  if (outcome && (passes == "standard" || passes.find("lower_textures") != std::string::npos)) {
    EXPECT_TRUE(is_settled(shader, target));
  }
  return outcome;
}

TEST(Textures, Heart) { run_cases("lower/texture/heart.test", lower_case); }
TEST(Textures, Rules) { run_cases("lower/texture/rules.test", lower_case); }
TEST(Textures, Faults) { run_cases("lower/texture/faults.test", lower_case); }
TEST(Textures, Gains) { run_cases("lower/texture/gains.test", lower_case); }
TEST(Textures, Limits) { run_cases("lower/texture/limits.test", lower_case); }

} // namespace

} // namespace weft::test
