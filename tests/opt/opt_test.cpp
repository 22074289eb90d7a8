// Runs the cases of the target-independent passes.
//
// Without `passes`, a case goes through the standard pipeline. `instructions` and `nesting` set
// those limits. Each case that succeeds is also run before and after, as tests/common/passes.h
// describes.
#include "tests/common/passes.h"

namespace weft::test {
namespace {

TEST(Optimizer, Cases) {
  run_cases("opt", [](const Case &test, Shader &shader) {
    const Shader before = shader.clone();
    if (test.has("instructions"))
      shader.context().limits.instructions = std::stoul(test.option("instructions"));
    if (test.has("nesting"))
      shader.context().limits.nesting = std::stoul(test.option("nesting"));
    Result<> result = test.has("passes") ? run_checked_passes(shader, test.list("passes"))
                                         : run_checked_pipeline(shader);
    shader.context().limits = {};
    if (result) {
      EXPECT_TRUE(has_same_results(test, before, shader, {.run = {.fuel = 200'000}}));
    }
    return result;
  });
}

} // namespace
} // namespace weft::test
