// Runs the cases of the lowering passes, apart from those of the texture rules.
//
// Each case that succeeds is also run before and after, as tests/common/passes.h describes. With
// `numbers`, only the result is run, and its outputs must be those numbers.
#include "tests/common/passes.h"
#include "tools/driver/choice.h"

#include <weft/driver.h>

#include <cmath>

namespace weft::test {
namespace {

Result<> run_chosen_passes(const Case &test, Shader &shader) {
  return attempt([&] {
    DriverOptions driver;
    driver.select_elements = static_cast<uint32_t>(std::stoul(test.option("select_elements", "0")));
    driver.descriptors.emplace().style = *from_name<DescriptorStyle>(test.option("style", "flat"));
    driver.memory.emplace().robust_buffers = test.option("robust") == "yes";
    driver.io.emplace().merge_clip_and_cull = test.option("merge") == "yes";
    std::vector<Op> native;
    for (const std::string &name : test.list("native"))
      native.push_back(*op_from_name(name));
    driver.native_functions = native;
    tools::LayoutFile layout;
    if (test.has("layout") && !test.has("derive")) {
      layout = *tools::layout_from_json(test.section("layout"));
      place_bindings(layout.bindings, shader.stage()).value();
      driver.descriptors->layout = {layout.bindings, layout.push_constant_bytes};
    }
    const Target target = *builtin_target(test.option("target", "generic"));
    run_checked_passes(shader, test.list("passes"), {.target = &target, .driver = &driver}).value();
  });
}

void expect_numbers(const Shader &shader, const std::vector<std::string> &numbers) {
  const eval::IoValues outputs = must(eval::run(shader, {})).invocations[0].outputs;
  ASSERT_EQ(outputs.size(), numbers.size());
  auto expected = numbers.begin();
  for (const auto &[slot, scalar] : outputs) {
    const double number = std::stod(*expected++);
    EXPECT_TRUE(scalar.defined) << slot.name();
    EXPECT_NEAR(scalar.number(), number, scalar.type.is_float() ? std::fabs(number) * 1e-6 : 0);
  }
}

Result<> transform(const Case &test, Shader &shader) {
  const Shader before = shader.clone();
  Result<> result = run_chosen_passes(test, shader);
  if (!result || !verify(shader))
    return result;
  if (test.has("numbers"))
    expect_numbers(shader, test.list("numbers"));
  else
    EXPECT_TRUE(has_same_results(
        test, before, shader,
        {.tolerance = {.arithmetic = test.option("passes") == "expand_functions"}}));
  return result;
}

TEST(Lower, Descriptors) { run_cases("lower/descriptors", transform); }
TEST(Lower, Memory) { run_cases("lower/memory", transform); }
TEST(Lower, Io) { run_cases("lower/io", transform); }
TEST(Lower, Alu) { run_cases("lower/alu", transform); }
TEST(Lower, ControlFlow) { run_cases("lower/control_flow", transform); }

} // namespace
} // namespace weft::test
