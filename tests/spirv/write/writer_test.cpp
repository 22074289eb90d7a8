// Runs the writer's cases.
//
// Whatever is written must pass spirv-val and read back in. `--- check` looks at its disassembly.
// With `run: yes` the interpreter must get the same results from the input and from what was read
// back, which sets the writer's model of a convention against the interpreter's own.
//
// With `lower`, the back-end pipeline for `target` runs first: as it is, with robust buffers, or
// with descriptors in memory. The results are still compared with the input's.
#include "tests/common/cases.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

namespace weft::test {
namespace {

Shader lowered(const Case &test, Shader shader) {
  if (!test.has("lower"))
    return shader;
  const Target target = must(builtin_target(test.option("target", "scalar")));
  const std::optional<DescriptorStyle> style = from_name<DescriptorStyle>(test.option("lower"));
  const DriverOptions driver = style ? DriverOptions::all(*style)
                                     : DriverOptions::back_end(test.option("lower") == "robust");
  must(run_standard_pipeline(shader, {.target = &target, .driver = &driver}));
  return shader;
}

void check_case(const Case &test) {
  Context context;
  const Shader shader = must(test.input(context));
  const Result<Vec<uint32_t>> words =
      write_spirv(lowered(test, shader.clone()), {.has_float16 = !test.has("float16")});
  if (test.has("error")) {
    ASSERT_FALSE(words);
    return expect_outcome(test, words.error());
  }
  ASSERT_TRUE(words) << words.error().message();
  const std::string text = disassemble(*words);
  ASSERT_EQ(validation_fault(*words, test.option("environment", "vulkan1.3")), "") << text;
  ASSERT_TRUE(test.has("check") || test.has("run"));
  if (test.has("check")) {
    EXPECT_TRUE(passes_checks(text, test.section("check")));
  }
  const Shader back = must(read_spirv(context, *words));
  for (uint64_t seed = 1; test.option("run") == "yes" && seed <= 4; ++seed) {
    const eval::Verdict verdict = eval::compare(shader, back, {.seed = seed});
    ASSERT_EQ(verdict.status, eval::Status::ok) << verdict.message() << "\n" << text;
  }
}

TEST(Writer, Cases) { for_each_case("spirv/write", check_case); }

} // namespace
} // namespace weft::test
