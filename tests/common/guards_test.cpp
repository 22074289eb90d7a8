// Tests that the case runner fails on a mistake in a case file, a case or a pass.
#include "tests/common/passes.h"

namespace weft::test {
namespace {

std::string mistake_in(const std::string &path, const std::string &text) {
  try {
    parse_cases(path, text);
  } catch (const std::runtime_error &error) {
    return error.what();
  }
  return "accepted";
}

TEST(CaseFiles, AMistakeIsNamedWithItsFileAndLine) {
  const char *const rows[][3] = {
      {"opt/a.test", "# comment\npases: simplify\n=== a",
       R"(:2: unknown option "pases"; did you mean "passes"?)"},
      {"opt/a.test", "=== a\n--- ir\n--- chek",
       R"(:3: unknown section "chek"; did you mean "check"?)"},
      {"opt/a.test", "=== a\ncheck: x", R"(:2: unknown option "check")"},
      {"opt/a.test", "=== a\n--- passes", R"(:2: unknown section "passes")"},
      {"spirv/write/a.test", "=== a\n--- expect", R"(:2: unknown section "expect")"},
      {"ir/a.test", "=== a\npasses: simplify",
       R"(:2: unknown option "passes"; this file takes none)"},
      {"spirv/write/a.test", "=== a\nrun: yess",
       R"(:2: unknown run value "yess"; did you mean "yes"?)"},
      {"opt/a.test", "=== a\npasses: a\npasses: b", R"(:3: the option "passes" is given twice)"},
      {"opt/a.test", "=== a\n--- check\nx\n--- check", R"(:4: the section "check" is given twice)"},
      {"opt/a.test", "--- ir\n--- ir\n=== a", R"(:2: the section "ir" is given twice)"},
      {"opt/a.test", "=== a\n--- same\n---check", ":3: expected '=== name' or '--- section'"},
      {"opt/a.test", "=== a\n--- same\n== b", ":3: expected '=== name' or '--- section'"},
      {"opt/a.test", "=== a\npasses simplify", ":2: expected 'option: value'"},
      {"elsewhere/a.test", "=== a", ": tests/common/case_names.h has no row for it"}};
  for (const auto &[path, text, message] : rows)
    EXPECT_TRUE(passes_checks(mistake_in(path, text), data_path(path) + message));
  EXPECT_EQ(mistake_in("opt/a.test", "passes: simplify"), "no cases in opt/a.test");
}

TEST(CaseFiles, ACaseMayOverrideTheDefaultsOfItsFile) {
  const std::vector<Case> cases = parse_cases(
      "opt/a.test", "passes: a\n--- check\nx\n=== first\npasses: b\n--- check\ny\n=== second");
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_EQ(cases[0].option("passes") + cases[0].section("check"), "by\n");
  EXPECT_EQ(cases[1].option("passes") + cases[1].section("check"), "ax\n");
}

// tests/support/meson.build also runs this program with WEFT_CASE set.
TEST(CaseFilter, MustMatchACaseOfSomeArea) {
  EXPECT_TRUE(matches_some_case("tests/ir/equality.test:the stage"));
  EXPECT_TRUE(matches_some_case("vulkan/alu.test"));
  EXPECT_FALSE(matches_some_case("tests/opt/equality.test"));
  EXPECT_STREQ(matches_some_case("no such case").message(),
               "WEFT_CASE=no such case matches no case in tests/");
}

Shader shader_with(Context &context, const std::string &body) {
  return parse_or_fail(context, "var %out: output i32 location=0\nfunction @main {\n" + body +
                                    "\nreturn\n}");
}

TEST(CaseResults, MustAgreeOrBeSkippedForTheStatedReason) {
  const char *const rows[][4] = {
      {"store %out, 1", "store %out, 1", "", "accepted"},
      {"store %out, 1", "store %out, 2", "", "expected 1 and got 2"},
      {"store %out, 1", "store %out, 2", "differ", "does not hold"},
      {"store %out, 1", "store %out, 1", "writes nothing", "does not hold"},
      {"", "", "", "nothing was compared"},
      {"", "", "writes nothing", "accepted"},
      {"", "", "out of fuel", "does not hold: the shader writes nothing"}};
  for (const auto &[before, after, reason, outcome] : rows) {
    Context context;
    Case test;
    test.options["skipped"] = reason;
    const testing::AssertionResult result =
        has_same_results(test, shader_with(context, before), shader_with(context, after));
    EXPECT_TRUE(passes_checks(result ? "accepted" : result.message(), outcome));
  }
}

TEST(CasePasses, MustReportChangeTruthfully) {
  Context context;
  const Shader one = shader_with(context, "store %out, 1");
  const Shader two = shader_with(context, "store %out, 2");
  EXPECT_TRUE(check_pass(one, two, true));
  EXPECT_TRUE(check_pass(one, one.clone(), false));
  EXPECT_FALSE(check_pass(one, two, false));
  EXPECT_FALSE(check_pass(one, one.clone(), true));
}

TEST(CasePasses, MustLeaveValidIr) {
  Context context;
  const Shader before = shader_with(context, "");
  Shader after = before.clone();
  after.remove(after.previous(after.last()));
  EXPECT_TRUE(passes_checks(check_pass(before, after, true).message(), "invalid IR"));
}

} // namespace
} // namespace weft::test
