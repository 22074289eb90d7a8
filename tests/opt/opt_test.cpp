// Runs the cases of the target-independent passes.
//
// Without `passes`, a case goes through the standard pipeline. With `target`, it goes through that
// target's whole back-end pipeline, less the passes in `skip`. `instructions` and `nesting` set
// those limits. Each case that succeeds is also run before and after, as tests/common/passes.h
// describes.
#include "tests/common/passes.h"

#include <weft/driver.h>
#include <weft/verify_target.h>

namespace weft::test {
namespace {

TEST(Optimizer, Cases) {
  run_cases("opt", [](const Case &test, Shader &shader) {
    const Shader before = shader.clone();
    if (test.has("instructions"))
      shader.context().limits.instructions = std::stoul(test.option("instructions"));
    if (test.has("nesting"))
      shader.context().limits.nesting = std::stoul(test.option("nesting"));
    const Target target = must(builtin_target(test.option("target", "generic")));
    const DriverOptions driver = DriverOptions::back_end(test.option("robust") == "yes");
    const std::string skip = test.option("skip");
    const PipelineOptions options =
        test.has("target") ? PipelineOptions{.target = &target, .driver = &driver, .skip = skip}
                           : PipelineOptions{};
    Result<> result = test.has("passes") ? run_checked_passes(shader, test.list("passes"), options)
                                         : run_checked_pipeline(shader, options);
    shader.context().limits = {};
    if (result) {
      eval::VerifyOptions verifying =
          test.has("target") ? verify_options(options) : eval::VerifyOptions{};
      verifying.run.fuel = 200'000;
      EXPECT_TRUE(has_same_results(test, before, shader, verifying));
    }
    return result;
  });
}

} // namespace
} // namespace weft::test
