// The text form, and the verifier's rules as cases written in it.
#include "tests/support/cases.h"

namespace weft::test {
namespace {

Result<> unchanged(const Case &, Shader &) { return {}; }

TEST(Text, Cases) { run_cases("ir/text.test", unchanged); }

TEST(Text, PrintsTheSampleAsItIsWritten) {
  Context context;
  const std::string text = read_file("ir/samples/version1.weft");
  const Shader shader = parse_or_fail(context, text);
  EXPECT_EQ(print(shader), text);
  EXPECT_TRUE(is_sound(shader));
}

} // namespace
} // namespace weft::test
