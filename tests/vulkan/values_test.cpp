// Runs the data files' shaders in the interpreter, on the driver, and on the driver through the
// layer for each of the option `targets`, and then in back-end mode for `scalar`. All must give the
// listed values, and agree on the rest.
//
// `tolerance` is the driver's, for floats. `driver: none, why` keeps a case to the interpreter, and
// `wrong on: text, why` skips it on the drivers that have that text in their name.
#include "tests/common/lines.h"
#include "tests/vulkan/harness/script.h"
#include "tests/vulkan/harness/session.h"
#include "tests/vulkan/harness/skipping.h"

#include <algorithm>

namespace weft::test {

void PrintTo(const Case &test, std::ostream *out) { *out << test.file << ":" << test.line; }

namespace {

using eval::Scalar;

void expect_agreement(const Probe &probe, const Results &interpreted, const Results &driven,
                      double tolerance) {
  const std::vector<Scalar> expected = probe.read(interpreted);
  const std::vector<Scalar> actual = probe.read(driven);
  ASSERT_GE(2 * std::ranges::count(expected, true, &Scalar::defined), std::ssize(expected))
      << probe.name << " is mostly undefined";
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_TRUE(!expected[i].defined ||
                agree(expected[i], actual[i], tolerance + decimal_tolerance))
        << probe.name << "\n  number " << i << " is " << expected[i].text()
        << " in the interpreter and " << actual[i].text() << " on the driver";
  }
}

void run_case(const Case &test) {
  const Script script = script_of(test);
  ASSERT_FALSE(script.probes.empty());
  Context context;
  const Results interpreted = interpret(script.ir.empty() ? read_job(context, script.job)
                                                          : parse_or_fail(context, script.ir),
                                        script.job);
  for (const Probe &probe : script.probes)
    expect_listed(probe, interpreted, 0, false);
  if (test.has("driver"))
    return;
  const std::string wrong = test.option("wrong on");
  if (!wrong.empty() && Gpu::shared().driver.find(split(wrong, ",")[0]) != std::string::npos)
    GTEST_SKIP() << "wrong on " << wrong;

  const double tolerance = std::stod(test.option("tolerance", "0"));
  std::vector<std::string> targets = test.list("targets");
  if (!targets.empty())
    targets.emplace_back("scalar");
  targets.insert(targets.begin(), "");
  for (const std::string &target : targets) {
    SCOPED_TRACE(target.empty() ? "without the layer" : "through the layer for " + target);
    Gpu &gpu = Gpu::shared(target, "", target == "scalar");
    const Results driven = run(gpu, script.job);
    for (const Probe &probe : script.probes) {
      if (probe.expected.empty())
        expect_agreement(probe, interpreted, driven, tolerance);
      expect_listed(probe, driven, tolerance, true);
    }
    const std::vector<LogLine> log = gpu.take_log();
    ASSERT_EQ(log.size(), target.empty() ? 0U : 1U);
    for (const LogLine &line : log)
      EXPECT_EQ(line.status, "ok") << line.message;
    if (testing::Test::HasFailure())
      return;
  }
}

class Values : public testing::TestWithParam<Case> {};

TEST_P(Values, Hold) {
  const testing::ScopedTrace trace(GetParam().file.c_str(), GetParam().line, GetParam().name);
  skip_what_is_lacking([] { run_case(GetParam()); });
}

std::string identifier(const testing::TestParamInfo<Case> &info) {
  std::string name = info.param.name;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Values); // WEFT_CASE may pick none of these
INSTANTIATE_TEST_SUITE_P(Rules, Values, testing::ValuesIn(selected_cases("vulkan/rules")),
                         identifier);
INSTANTIATE_TEST_SUITE_P(Alu, Values, testing::ValuesIn(selected_cases("vulkan/alu.test")),
                         identifier);
INSTANTIATE_TEST_SUITE_P(Sampler, Values, testing::ValuesIn(selected_cases("vulkan/sampler")),
                         identifier);

} // namespace

} // namespace weft::test
