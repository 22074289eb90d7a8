// Tests the pass manager, and the whole pipeline on random programs.
#include "tests/common/run_program.h"
#include "tests/lower/targets/two_samples.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/spirv.h>

namespace weft::test {
namespace {

TEST(Pipeline, AnObserverSeesEachPassAndCanStopThem) {
  const Target target = must(target_from_json(R"({"packing_override": 16})"));
  std::string names;
  const Observer observer = {&names, [](void *user, const Pass &pass, const Shader &shader) {
                               *static_cast<std::string *>(user) += std::string(pass.name) + "\n";
                               return verify(shader);
                             }};
  EXPECT_EQ(lowered({&target, {}, observer}), lowered({&target}));
  EXPECT_TRUE(passes_checks(
      names, "inline_calls\ncheck_limits\nlower_textures\ntrim_textures\nremove_dead_code"));

  Context context;
  Shader shader = parse_or_fail(context, two_samples);
  const Observer stop = {nullptr, [](void *, const Pass &pass, const Shader &) {
                           return Result<>(Error{ErrorKind::limit, std::string(pass.name)});
                         }};
  EXPECT_EQ(run_standard_pipeline(shader, {&target, {}, stop}).error().cause, "inline_calls");
}

TEST(Pipeline, NothingRunsUnlessAllNamesAreKnown) {
  const Target target = must(builtin_target("v3d"));
  Context context;
  Shader shader = parse_or_fail(context, two_samples);
  const Result<> outcome = run_passes(shader, "lower_textures,simplfy", {&target});
  EXPECT_EQ(outcome.error().cause, "unknown pass \"simplfy\"; did you mean \"simplify\"?");
  must(run_passes(shader, "none", {&target}));
  EXPECT_TRUE(is_same(shader, parse_or_fail(context, two_samples)));
}

// What a back end that knows only scalars, masks, `if`, `loop` and registers can take.
bool is_simple(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::return_)
    return shader.next(v) == shader.last();
  if (shader.is(v, Trait::alu))
    return !shader.type(v).is_bool() && (shader.type(v).is_scalar() || op == Op::construct);
  return op != Op::switch_ && op != Op::block && op != Op::param && !shader.is(v, Trait::deref);
}

TEST(Pipeline, RandomProgramsKeepTheirResults) {
  Context context;
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const generators::Program program = generators::random_program(seed);
    const std::vector<uint32_t> given = {0, 1, 7, 0xfffffff3};
    const std::optional<generators::Outcome> expected = generators::run(program, given);
    if (!expected)
      continue;
    Shader shader = must(read_spirv(context, generators::to_spirv(program, 4)));
    const DriverOptions driver = DriverOptions::all(static_cast<DescriptorStyle>(seed % 2));
    must(run_standard_pipeline(shader, {.driver = &driver}));
    must(verify(shader));
    for (const Value v : shader.walk())
      ASSERT_TRUE(is_simple(shader, v)) << shader.info(shader.op(v)).name;
    EXPECT_EQ(run_program(shader, given), *expected);
  }
}

} // namespace
} // namespace weft::test
