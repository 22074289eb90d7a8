// Runs the cases of the target-independent passes.
#include "tests/common/cases.h"

#include <weft/pipeline.h>

namespace weft::test {
namespace {

TEST(Optimizer, Cases) {
  run_cases("opt", [](const Case &test, Shader &shader) {
    if (test.has("instructions"))
      shader.context().limits.instructions = std::stoul(test.option("instructions"));
    if (test.has("nesting"))
      shader.context().limits.nesting = std::stoul(test.option("nesting"));
    const Observer verifier = {
        .after_pass = [](void *, const Pass &, const Shader &result) { return verify(result); }};
    Result<> result = test.has("passes")
                          ? run_passes(shader, test.option("passes"), {.observer = verifier})
                          : run_standard_pipeline(shader);
    shader.context().limits = {};
    return result;
  });
}

} // namespace
} // namespace weft::test
