// Random structured programs must give the value that their generator computed, in every form.
// WEFT_SEEDS=FIRST,COUNT runs other seeds.
#include "tests/common/run_program.h"
#include "tests/generators/families.h"
#include "tests/generators/hostile.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

namespace weft::generators {
namespace {

using test::must;

// Lanes with different inputs take different paths, which tries the interpreter's masks too.
const Words inputs = {0, 1, 2, 3, 77, 0x12345678, 0xfffffffe, 0x80000001};

void expect_outcome(const Shader &shader, const Outcome &expected) {
  const Outcome outcome = test::run_program(shader, inputs);
  EXPECT_EQ(outcome.results, expected.results);
  EXPECT_EQ(outcome.memory, expected.memory);
}

void expect_outcome_when_written(const Shader &shader, const Outcome &expected) {
  SCOPED_TRACE("as written and read again");
  ASSERT_TRUE(test::is_sound(shader));
  const Vec<uint32_t> written = must(write_spirv(shader));
  ASSERT_EQ(test::validation_fault(written), "");
  expect_outcome(must(read_spirv(shader.context(), written)), expected);
}

// Every form is run. The seed chooses the back end, and the form that is also written as SPIR-V.
void check_program(Context &context, const Program &program, const Outcome &expected,
                   unsigned seed) {
  static const Target targets[] = {
      must(target_from_json(test::read_file("lower/targets/minimal.json"))),
      must(builtin_target("scalar")), must(builtin_target("v3d")), must(builtin_target("nvk"))};
  const Words module = to_spirv(program, static_cast<uint32_t>(inputs.size()));
  Shader shader = must(read_spirv(context, module));
  const auto check = [&](const char *form, unsigned number) {
    SCOPED_TRACE(form);
    must(verify(shader));
    expect_outcome(shader, expected);
    if (seed % 3 == number)
      expect_outcome_when_written(shader, expected);
  };
  ASSERT_EQ(seed % 3 == 0 ? test::validation_fault(module) : "", "") << "the generator is at fault";
  check("as read", 0);
  must(run_standard_pipeline(shader));
  check("after the plain pipeline", 1);
  const DriverOptions driver = DriverOptions::back_end(seed % 5 == 0);
  must(run_standard_pipeline(shader, {.target = &targets[seed % std::size(targets)],
                                      .driver = &driver,
                                      .skip = seed % 7 < 2 ? "unroll_loops" : ""}));
  check("for a back end", 2);
}

TEST(RandomPrograms, GiveTheGeneratorsValue) {
  unsigned first = 1, count = 60;
  if (const char *seeds = std::getenv("WEFT_SEEDS")) {
    ASSERT_EQ(std::sscanf(seeds, "%u,%u", &first, &count), 2);
  }

  Context context;
  unsigned checked = 0;
  for (unsigned seed = first; seed < first + count && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Program program = random_program(seed);
    const std::optional<Outcome> expected = run(program, inputs);
    if (!expected)
      continue;
    EXPECT_NO_THROW(check_program(context, program, *expected, seed));
    ++checked;
  }
  RecordProperty("programs", static_cast<int>(checked));
  EXPECT_TRUE(HasFailure() || checked >= count / 2) << "most programs take too long";
}

// The growth benchmark relies on this.
TEST(Families, AreValidAndDoNotFoldAway) {
  Context context;
  for (const Family &family : families()) {
    SCOPED_TRACE(family.name);
    const Words module = family.make(20);
    EXPECT_EQ(test::validation_fault(module), "");
    Shader shader = must(read_spirv(context, module, {.entry = "main"}));
    must(run_standard_pipeline(shader));
    EXPECT_TRUE(test::is_sound(shader));
    EXPECT_TRUE(test::passes_checks(print(shader), "load\nstore"));
    EXPECT_EQ(back_end_answer_to(context, module), "ok");
  }
}

} // namespace
} // namespace weft::generators
