// The ranges of floats.
//
// Vulkan lets a result be rounded in either direction and a denormal be flushed, so each bound is
// rounded outwards. A function that hardware only approximates gives no more than its sign.
#include "analysis/range_arithmetic.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::range_arithmetic {

namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

Range between(double lowest, double highest, bool may_be_nan) {
  return {.lowest = lowest, .highest = highest, .may_be_nan = may_be_nan};
}

bool is_finite(const Range &range) {
  return !range.may_be_nan && std::isfinite(range.lowest) && std::isfinite(range.highest);
}

// A bound that is a denormal may become zero.
Range flushed(Range range, Type type) {
  const auto is_denormal = [&](double bound) {
    constexpr double least_normal_half = 0x1p-14;
    return std::fabs(bound) < least_normal_half &&
           float_value(type, flush_denormal(type, float_bits(type, bound))) == 0;
  };
  range.lowest = range.lowest > 0 && is_denormal(range.lowest) ? 0 : range.lowest;
  range.highest = range.highest < 0 && is_denormal(range.highest) ? 0 : range.highest;
  return range;
}

// The bounds were computed in doubles, so unless they are exact they go one step further.
Range rounded(Range range, Type type, bool is_exact) {
  const auto outwards = [&](double bound, double direction, Rounding rounding) {
    if (!is_exact && bound != 0)
      bound = std::nextafter(bound, direction);
    return std::isinf(bound) ? bound : float_value(type, float_bits(type, bound, rounding));
  };
  range.lowest = outwards(range.lowest, -endless, Rounding::rtn);
  range.highest = outwards(range.highest, endless, Rounding::rtp);
  return flushed(range, type);
}

Range negated(const Range &a) { return between(-a.highest, -a.lowest, a.may_be_nan); }

Range float_sum(const Range &a, const Range &b, Type type) {
  const Range result =
      between(a.lowest + b.lowest, a.highest + b.highest, !is_finite(a) || !is_finite(b));
  return std::isnan(result.lowest) || std::isnan(result.highest) ? Range{}
                                                                 : rounded(result, type, false);
}

// A product of singles is exact in a double.
Range float_product(const Range &a, const Range &b, Type type) {
  if (!is_finite(a) || !is_finite(b) || type.width() == 64)
    return a.lowest >= 0 && b.lowest >= 0 ? between(0, endless, true) : Range{};
  const auto [lowest, highest] = std::minmax(
      {a.lowest * b.lowest, a.lowest * b.highest, a.highest * b.lowest, a.highest * b.highest});
  return rounded(between(lowest, highest, false), type, true);
}

// Where one operand is a NaN, the result may be the other.
Range maximum(const Range &a, const Range &b, bool passes_over_nan) {
  double lowest = std::max(a.lowest, b.lowest);
  lowest = a.may_be_nan ? std::min(lowest, b.lowest) : lowest;
  lowest = b.may_be_nan ? std::min(lowest, a.lowest) : lowest;
  return between(lowest, std::max(a.highest, b.highest),
                 passes_over_nan ? a.may_be_nan && b.may_be_nan : a.may_be_nan || b.may_be_nan);
}

Range float_of_one(Op op, const Range &a, Type type) {
  const auto from_integers = [&](auto low, auto high) {
    const Range range = between(static_cast<double>(low), static_cast<double>(high), false);
    return rounded(range, type, std::max(-range.lowest, range.highest) < 0x1p53);
  };
  switch (op) {
  case Op::u2f:
    return from_integers(a.unsigned_min, a.unsigned_max);
  case Op::s2f:
    return from_integers(a.min, a.max);
  case Op::f2f:
    return rounded(a, type, true);
  case Op::fneg:
    return negated(a);
  case Op::fabs:
    return between(std::max({0.0, a.lowest, -a.highest}), std::max(-a.lowest, a.highest),
                   a.may_be_nan);
  case Op::floor:
  case Op::ceil:
  case Op::ftrunc:
  case Op::fround_even:
    return between(std::floor(a.lowest), std::ceil(a.highest), a.may_be_nan);
  case Op::fsat:
    return between(0, 1, false);
  case Op::exp2:
  case Op::sqrt:
  case Op::rsqrt:
    return between(0, endless, true);
  default:
    return {};
  }
}

Range float_of_two(Op op, const Range &a, const Range &b, Type type) {
  switch (op) {
  case Op::fadd:
    return float_sum(a, b, type);
  case Op::fsub:
    return float_sum(a, negated(b), type);
  case Op::fmul:
    return float_product(a, b, type);
  case Op::fmax:
  case Op::nmax:
    return maximum(a, b, op == Op::nmax);
  case Op::fmin:
  case Op::nmin:
    return negated(maximum(negated(a), negated(b), op == Op::nmin));
  default:
    return {};
  }
}

} // namespace

Range float_constant(Type type, uint64_t bits) {
  const double number = float_value(type, bits);
  return std::isnan(number) ? Range{} : flushed(between(number, number, false), type);
}

Range float_result(const Shader &shader, Value v, const Ranges &ranges) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  if (op == Op::select)
    return either(ranges[operands[1]], ranges[operands[2]]);
  if (!is_in(op, OpFamily::arithmetic) || operands.size() > 2 || shader.get(v, attr::relaxed) ||
      shader.get(v, attr::saturate))
    return {};
  if (op == Op::fmul && operands[0] == operands[1] && !is_finite(ranges[operands[0]]))
    return between(0, endless, true);
  return operands.size() == 1
             ? float_of_one(op, ranges[operands[0]], shader.type(v))
             : float_of_two(op, ranges[operands[0]], ranges[operands[1]], shader.type(v));
}

Range result_from_floats(const Shader &shader, Value v, const Ranges &ranges) {
  const Op op = shader.op(v);
  const Range a = ranges[shader.operand(v, 0)];
  if (op == Op::f2u || op == Op::f2s) {
    const double limit = std::ldexp(1.0, static_cast<int>(shader.type(v).width()) - 1);
    if (a.may_be_nan || a.highest >= limit || a.lowest < (op == Op::f2u ? 0 : -limit))
      return {};
    return {.min = static_cast<int64_t>(std::floor(a.lowest)),
            .max = static_cast<int64_t>(std::ceil(a.highest))};
  }
  if (op != Op::flt && op != Op::fle)
    return {};
  const Range b = ranges[shader.operand(v, 1)];
  const bool is_ordered = !a.may_be_nan && !b.may_be_nan;
  return op == Op::flt ? truth_range(is_ordered && a.highest < b.lowest, a.lowest >= b.highest)
                       : truth_range(is_ordered && a.highest <= b.lowest, a.lowest > b.highest);
}

} // namespace weft::range_arithmetic
