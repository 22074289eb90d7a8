// Random structured programs must give the value that their generator computed, in every form.
// WEFT_SEEDS=FIRST,COUNT runs other seeds.
#include "tests/common/support.h"
#include "tests/generators/families.h"
#include "tests/generators/program.h"

#include <weft/driver.h>
#include <weft/eval.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

namespace weft::generators {
namespace {

using test::must;

// Lanes with different inputs take different paths, which tries the interpreter's masks too.
const Words inputs = {0, 1, 2, 3, 77, 0x12345678, 0xfffffffe, 0x80000001};

Words run_on_inputs(const Shader &shader) {
  std::vector<uint8_t> bytes(inputs.size() * sizeof(uint32_t));
  std::memcpy(bytes.data(), inputs.data(), bytes.size());
  const eval::Outputs outputs =
      must(eval::run(shader, {.descriptors = {{eval::Binding{}, {.buffer = bytes}}}}));
  for (const eval::Report &report : outputs.reports)
    ADD_FAILURE() << report.message;
  Words results(inputs.size());
  std::memcpy(results.data(), outputs.descriptors.at({}).buffer->data(), bytes.size());
  return results;
}

// Empty where the program takes too long.
Words expected_values(const Program &program) {
  Words values;
  for (const uint32_t input : inputs) {
    const std::optional<uint32_t> value = run(program, input);
    if (!value)
      return {};
    values.push_back(*value);
  }
  return values;
}

void expect_values(const Shader &shader, const Words &expected, const char *form) {
  SCOPED_TRACE(form);
  ASSERT_TRUE(test::is_sound(shader));
  EXPECT_EQ(run_on_inputs(shader), expected);

  const Vec<uint32_t> written = must(write_spirv(shader));
  ASSERT_EQ(test::validation_fault(written), "");
  EXPECT_EQ(run_on_inputs(must(read_spirv(shader.context(), written))), expected)
      << "as written and read again";
}

void check_program(Context &context, const Program &program, const Words &expected) {
  const Words module = to_spirv(program, static_cast<uint32_t>(inputs.size()));
  ASSERT_EQ(test::validation_fault(module), "") << "the generator is at fault";
  Shader shader = must(read_spirv(context, module));
  expect_values(shader, expected, "as read");
  must(run_standard_pipeline(shader));
  expect_values(shader, expected, "as optimized");
  static const Target minimal =
      must(target_from_json(test::read_file("lower/targets/minimal.json")));
  const DriverOptions driver = DriverOptions::back_end();
  must(run_standard_pipeline(shader, {.target = &minimal, .driver = &driver}));
  expect_values(shader, expected, "for a back end without params");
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
    const Words expected = expected_values(program);
    if (expected.empty())
      continue;
    EXPECT_NO_THROW(check_program(context, program, expected));
    ++checked;
  }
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
  }
}

} // namespace
} // namespace weft::generators
