// Checks division by constants against the host's division.
#include "support/fail.h"
#include "tests/common/support.h"
#include "tests/opt/rule_inputs.h"

#include <weft/builder.h>
#include <weft/pipeline.h>

#include <numeric>
#include <set>

namespace weft::test {
namespace {

constexpr Op divisions[] = {Op::udiv, Op::umod, Op::sdiv, Op::srem, Op::smod};

// None where SPIR-V leaves the result undefined.
std::optional<uint64_t> host_result(Op op, uint32_t width, uint64_t n, uint64_t d) {
  if (op == Op::udiv || op == Op::umod)
    return op == Op::udiv ? n / d : n % d;
  const int64_t dividend = sign_extend(n, width);
  const int64_t divisor = sign_extend(d, width);
  if (divisor == -1 && n == uint64_t{1} << (width - 1))
    return std::nullopt;
  int64_t result = op == Op::sdiv ? dividend / divisor : dividend % divisor;
  if (op == Op::smod && result != 0 && (result < 0) != (divisor < 0))
    result += divisor;
  return static_cast<uint64_t>(result) & width_mask(width);
}

// The dividend is cut to `mask` first, which lets the pass use its range.
void check_divisor(Type type, uint64_t divisor, const Bits &dividends, uint64_t mask) {
  Context context;
  const std::string name = "u" + std::to_string(type.width());
  const auto constant = [&](uint64_t bits) { return name + "(" + std::to_string(bits) + ")"; };
  std::string variables = "stage vertex\nvar %in: input " + name + " location=0\n";
  std::string body =
      "%raw: " + name + " = load %in\n%n: " + name + " = iand %raw, " + constant(mask) + "\n";
  for (size_t i = 0; i < std::size(divisions); ++i) {
    const std::string index = std::to_string(i);
    variables += join({"var %out", index, ": output ", name, " location=", index, "\n"});
    body += join({"%r", index, ": ", name, " = ", op_info(divisions[i]).name, " %n, ",
                  constant(divisor), "\nstore %out", index, ", %r", index, "\n"});
  }
  Shader shader =
      parse_or_fail(context, join({variables, "function @main {\n", body, "return\n}"}));
  must(run_passes(shader, "combine_instructions"));
  for (const Value v : shader.walk())
    ASSERT_FALSE(is_in(shader.op(v), OpFamily::division)) << print(shader);

  Samples samples;
  for (const uint64_t n : dividends)
    samples.push_back({{n}});
  const eval::Outputs outputs = must(eval::run(shader, as_run_inputs(inputs_of(shader), samples)));
  for (size_t sample = 0; sample < dividends.size(); ++sample) {
    for (uint32_t i = 0; i < std::size(divisions); ++i) {
      const uint64_t n = dividends[sample] & mask;
      if (const auto expected = host_result(divisions[i], type.width(), n, divisor)) {
        ASSERT_EQ(outputs.invocations[sample].outputs.at({.location = i}),
                  (eval::Scalar{type, *expected}))
            << op_info(divisions[i]).name << " " << n << ", " << divisor << " in\n"
            << print(shader);
      }
    }
  }
}

TEST(ConstantDivision, AllOperandsAtEightBits) {
  Bits dividends(256);
  std::iota(dividends.begin(), dividends.end(), 0);
  for (uint64_t divisor = 1; divisor < 256; ++divisor)
    ASSERT_NO_FATAL_FAILURE(check_divisor(types::u8, divisor, dividends, 0xff));
}

// A multiplier that is too coarse first fails just below the largest multiples of the divisor.
TEST(ConstantDivision, EdgesAtGreaterWidths) {
  Random random(1);
  for (const Type type : {types::u16, types::u32, types::u64}) {
    const uint64_t all = width_mask(type.width());
    std::set<uint64_t> divisors = {5, 6, 10, 14, 19, 100, 255, 641, 1000, all - 6};
    for (int i = 0; i < 40; ++i)
      divisors.insert(draw(random, type) >> random() % 8);
    divisors.erase(0);
    for (const uint64_t divisor : divisors) {
      for (const uint64_t mask : {all, all >> 1, all >> type.width() / 2, uint64_t{0xff}}) {
        Bits dividends = edge_values(type);
        for (const uint64_t top : {mask, all / 2, random() & mask}) {
          for (const uint64_t size : {divisor, (0 - divisor) & all}) {
            for (const uint64_t n : {top / size * size - 1, top / size * size, top})
              dividends.insert(dividends.end(), {n & all, (0 - n) & all});
          }
        }
        ASSERT_NO_FATAL_FAILURE(check_divisor(type, divisor, dividends, mask));
      }
    }
  }
}

} // namespace
} // namespace weft::test
