// Encodes and decodes every float format from its exponent and fraction widths.

#include <weft/numbers.h>

#include <bit>
#include <cmath>

namespace weft {

namespace {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true; // else the top exponent is finite, bar one NaN

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  uint64_t one() const { return uint64_t{1} << fraction_bits; }
  uint64_t overflow() const { return has_infinity ? sign() - one() : sign() - 1; }
  uint64_t nan() const { return overflow() | one() >> 1; }
};

FloatFormat format_of(Type type) {
  if (type.is(Kind::bfloat))
    return {8, 7};
  if (type.is(Kind::e4m3))
    return {4, 3, false};
  if (type.is(Kind::e5m2))
    return {5, 2};
  return type.width() == 16 ? FloatFormat{5, 10} : FloatFormat{8, 23};
}

} // namespace

double float_value(Type type, uint64_t bits) {
  if (type.width() == 64)
    return std::bit_cast<double>(bits);
  if (type.width() == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const FloatFormat format = format_of(type);
  const uint64_t magnitude = bits & (format.sign() - 1);
  const int exponent = static_cast<int>(magnitude >> format.fraction_bits);
  const uint64_t fraction = magnitude & (format.one() - 1);
  double number = NAN;
  if (magnitude < format.overflow())
    number = std::ldexp(static_cast<double>(exponent == 0 ? fraction * 2 : fraction | format.one()),
                        exponent - format.bias() - format.fraction_bits);
  else if (magnitude == format.overflow() && format.has_infinity)
    number = INFINITY;
  return (bits & format.sign()) != 0 ? -number : number;
}

uint64_t float_bits(Type type, double number, Rounding rounding, bool saturate) {
  if (type.width() == 64)
    return std::bit_cast<uint64_t>(number);
  const bool nearest = rounding == Rounding::none || rounding == Rounding::rte;
  if (type.width() == 32 && nearest && std::fabs(number) <= 0x1.fffffep127)
    return std::bit_cast<uint32_t>(static_cast<float>(number));

  const FloatFormat format = format_of(type);
  const bool negative = std::signbit(number);
  const uint64_t sign = negative ? format.sign() : 0;
  if (std::isnan(number))
    return sign | format.nan();
  if (std::isinf(number))
    return sign | (format.overflow() - (saturate ? 1 : 0));
  if (number == 0)
    return sign;

  const int lowest = 1 - format.bias();
  const int exponent = std::ilogb(number) < lowest ? lowest : std::ilogb(number);
  const double units = std::ldexp(std::fabs(number), format.fraction_bits - exponent);
  auto whole = static_cast<uint64_t>(units);
  const double rest = units - static_cast<double>(whole);
  const bool outward = rounding == (negative ? Rounding::rtn : Rounding::rtp);
  if (nearest ? rest > 0.5 || (rest == 0.5 && whole % 2 == 1) : outward && rest > 0)
    ++whole;
  // The leading one of a normal number carries into the exponent.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - lowest) << format.fraction_bits) + whole;
  if (magnitude < format.overflow())
    return sign | magnitude;
  return sign | (format.overflow() - (saturate || !(nearest || outward) ? 1 : 0));
}

uint64_t flush_denormal(Type type, uint64_t bits) {
  const uint64_t exponent_mask = float_bits(type, INFINITY);
  return (bits & exponent_mask) == 0 ? bits & ~width_mask(type.width() - 1) : bits;
}

} // namespace weft
