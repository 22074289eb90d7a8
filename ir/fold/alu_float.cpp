// The ALU ops on floats. A function is computed in double and rounded once; an op that the
// specification gives as a formula rounds at each step of that formula.
#include "ir/fold/alu_parts.h"

#include "ir/fold/portable_math.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace weft::alu {

namespace {

// The sum, with its last bit set if it is inexact, so that rounding it again to a narrower format
// gives what one rounding would.
double sum_to_odd(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double lost = (a - (sum - b_part)) + (b - b_part);
  if (!std::isfinite(sum) || lost == 0 || (std::bit_cast<uint64_t>(sum) & 1) != 0)
    return sum;
  return std::nextafter(sum, lost > 0 ? INFINITY : -INFINITY);
}

// A number of the instruction's float format, whose arithmetic rounds to that format.
struct Real {
  double number;
  Type type;

  Real of(double exact) const { return {float_value(type, float_bits(type, exact)), type}; }
  Real operator+(Real other) const { return of(number + other.number); }
  Real operator-(Real other) const { return of(number - other.number); }
  Real operator*(Real other) const { return of(number * other.number); }
  Real operator/(Real other) const { return of(number / other.number); }
  Real root() const { return of(std::sqrt(number)); }
};

Real real(const Call &call, size_t operand, uint32_t i) {
  return {call.number(operand, i), call.operands[0].type};
}

// A NaN loses, and -0 is below +0.
double smaller(double a, double b) {
  return std::isnan(a) || b < a || (b == a && std::signbit(b)) ? b : a;
}
double larger(double a, double b) { return -smaller(-a, -b); }

double clamp(Call &call, double x, double lowest, double highest) {
  call.require(!(lowest > highest));
  return smaller(larger(x, lowest), highest);
}

double floored_remainder(double x, double y) {
  const double rest = std::fmod(x, y);
  if (rest == 0)
    return 0;
  return (rest < 0) != (y < 0) ? rest + y : rest;
}

double smooth_step(Call &call, Real low, Real high, Real x) {
  call.require(low.number < high.number);
  const Real t = x.of(clamp(call, ((x - low) / (high - low)).number, 0, 1));
  return (t * t * (t.of(3) - t.of(2) * t)).number;
}

// Too small a number for a normal half becomes zero.
double quantized(double x) {
  const double half = float_value(types::f16, float_bits(types::f16, x));
  return std::fabs(half) < 0x1p-14 ? std::copysign(0.0, x) : half;
}

double scaled(Call &call, double x, int64_t exponent) {
  const uint32_t width = call.type.width();
  const double result = std::ldexp(x, static_cast<int>(std::clamp<int64_t>(exponent, -4096, 4096)));
  call.require(exponent <= (width == 64   ? 1024
                            : width == 32 ? 128
                                          : 16) &&
               std::isfinite(float_value(call.type, float_bits(call.type, result))));
  return result;
}

// The ops whose result is a float, before its rounding.
double function_value(Call &call, uint32_t i) {
  const Real a = real(call, 0, i);
  const double x = a.number;
  const double y = call.op == Op::ldexp ? 0 : call.number(1, i);
  const double z = call.number(2, i);
  const bool wide = call.type.width() == 64;
  const auto when = [&](bool defined, double result) { return call.require(defined), result; };
  const auto ordered = [&] { return !std::isnan(x) && !std::isnan(y) && !std::isnan(z); };
  int exponent = 0;

  // clang-format off
  switch (call.op) {
  case Op::fadd:              return wide ? x + y : sum_to_odd(x, y);
  case Op::fsub:              return wide ? x - y : sum_to_odd(x, -y);
  case Op::fmul:
  case Op::fscale:            return x * y;
  case Op::fdiv:              return x / y;
  case Op::frcp:              return 1 / x;
  case Op::frem:              return when(y != 0, std::fmod(x, y));
  case Op::fmod:              return when(y != 0, floored_remainder(x, y));
  case Op::fma:               return a.of(x * y).number + z;
  case Op::fma_fused:         return wide ? fused_multiply_add(x, y, z) : sum_to_odd(x * y, z);
  case Op::f2f:               return x;
  case Op::quantize_f16:      return quantized(x);

  case Op::fsign:             return x > 0 ? 1 : x < 0 ? -1 : std::isnan(x) ? 0 : x;
  case Op::floor:             return std::floor(x);
  case Op::ceil:              return std::ceil(x);
  case Op::ftrunc:            return std::trunc(x);
  case Op::fround:
  case Op::fround_even:       return std::nearbyint(x);
  case Op::fract:             return x - std::floor(x);
  case Op::modf_fraction:     return std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x);
  case Op::frexp_significand: return when(std::isfinite(x), std::frexp(x, &exponent));
  case Op::ldexp:             return scaled(call, x, call.signed_bits(1, i));

  case Op::radians:           return x * a.of(std::numbers::pi / 180).number;
  case Op::degrees:           return x * a.of(180 / std::numbers::pi).number;
  case Op::sin:               return std::sin(reduced_angle(x));
  case Op::cos:               return std::cos(reduced_angle(x));
  case Op::tan:               return std::tan(reduced_angle(x));
  case Op::asin:              return when(std::fabs(x) <= 1, std::asin(x));
  case Op::acos:              return when(std::fabs(x) <= 1, std::acos(x));
  case Op::atan:              return std::atan(x);
  case Op::atan2:             return when(x != 0 || y != 0, std::atan2(x, y));
  case Op::sinh:              return std::sinh(x);
  case Op::cosh:              return std::cosh(x);
  case Op::tanh:              return std::tanh(x);
  case Op::asinh:             return std::asinh(x);
  case Op::acosh:             return when(x >= 1, std::acosh(x));
  case Op::atanh:             return when(std::fabs(x) < 1, std::atanh(x));
  case Op::exp:               return std::exp(x);
  case Op::exp2:              return std::exp2(x);
  case Op::log:               return when(x > 0, std::log(x));
  case Op::log2:              return when(x >= 0, std::log2(x));
  case Op::pow:               return when(x > 0 || (x == 0 && y > 0), std::pow(x, y));
  case Op::sqrt:              return when(x >= 0, std::sqrt(x));
  case Op::rsqrt:             return when(x >= 0, 1 / std::sqrt(x));

  case Op::fmin:              return when(ordered(), smaller(x, y));
  case Op::fmax:              return when(ordered(), larger(x, y));
  case Op::fclamp:            return when(ordered(), clamp(call, x, y, z));
  case Op::fmid3:             return when(ordered(), larger(smaller(x, y), smaller(larger(x, y), z)));
  case Op::nmin:              return smaller(x, y);
  case Op::nmax:              return larger(x, y);
  case Op::nclamp:            return clamp(call, x, y, z);
  case Op::fsat:              return clamp(call, x, 0, 1);
  case Op::step:              return y < x ? 0 : 1;
  case Op::mix:               return (a * a.of(1 - z) + a.of(y * z)).number;
  case Op::smoothstep:        return smooth_step(call, a, real(call, 1, i), real(call, 2, i));
  default:                    return when(false, 0);
  }
  // clang-format on
}

// Which NaN an operation gives depends on the processor, so every one becomes the same.
double canonical(double number) { return std::isnan(number) ? NAN : number; }

// Only conversions have these attributes, but a caller may give any op a rounding.
uint64_t converted(const Call &call, double number) {
  return float_bits(call.type, canonical(number), call.attrs.get(attr::rounding),
                    call.attrs.get(attr::saturate));
}

// Toward zero. A number that does not fit gives the nearest that does, and a NaN gives zero.
uint64_t float_to_integer(Call &call, double x, bool is_signed) {
  const uint32_t value_bits = call.type.width() - (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, static_cast<int>(value_bits));
  const double lowest = is_signed ? -limit : 0;
  const double whole = std::trunc(x);
  call.require(call.attrs.get(attr::saturate) || (whole >= lowest && whole < limit));
  if (std::isnan(x))
    return 0;
  if (whole >= limit)
    return width_mask(value_bits);
  if (whole < 0)
    return static_cast<uint64_t>(static_cast<int64_t>(std::max(whole, lowest)));
  return static_cast<uint64_t>(whole);
}

uint64_t exponent_of(Call &call, double x) {
  int exponent = 0;
  if (call.require(std::isfinite(x)))
    std::frexp(x, &exponent);
  return static_cast<uint64_t>(int64_t{exponent});
}

template <class Term> Real sum_over(const Call &call, Term term) {
  Real sum = term(0);
  for (uint32_t i = 1; i < call.operands[0].type.components(); ++i)
    sum = sum + term(i);
  return sum;
}

Real dot(const Call &call, size_t a, size_t b) {
  return sum_over(call, [&](uint32_t i) { return real(call, a, i) * real(call, b, i); });
}

// The face, then s and t, by the table "Cube map face and coordinate selection".
std::array<double, 3> cube_face(const Call &call) {
  const double x = call.number(0, 0);
  const double y = call.number(0, 1);
  const double z = call.number(0, 2);
  const auto on = [](double face, double major, double s, double t) {
    return std::array{face + (major < 0 ? 1 : 0), s / std::fabs(major) / 2 + 0.5,
                      t / std::fabs(major) / 2 + 0.5};
  };
  if (std::fabs(z) >= std::fabs(x) && std::fabs(z) >= std::fabs(y))
    return on(4, z, z < 0 ? -x : x, -y);
  if (std::fabs(y) >= std::fabs(x))
    return on(2, y, x, y < 0 ? -z : z);
  return on(0, x, x < 0 ? z : -z, -y);
}

} // namespace

uint64_t float_component(Call &call, uint32_t i) {
  const uint64_t sign = uint64_t{1} << (call.type.width() - 1);
  const auto x = [&] { return call.number(0, i); };
  const auto y = [&] { return call.number(1, i); };
  const auto truth = [](bool holds) { return uint64_t{holds ? 1U : 0U}; };
  // clang-format off
  switch (call.op) {
  case Op::fneg:           return call.bits(0, i) ^ sign;
  case Op::fabs:           return call.bits(0, i) & ~sign;
  case Op::feq:            return truth(x() == y());
  case Op::fneu:           return truth(x() != y());
  case Op::fne:            return truth(std::islessgreater(x(), y()));
  case Op::fequ:           return truth(!std::islessgreater(x(), y()));
  case Op::flt:            return truth(x() < y());
  case Op::fle:            return truth(x() <= y());
  case Op::fltu:           return truth(!(x() >= y()));
  case Op::fleu:           return truth(!(x() > y()));
  case Op::is_nan:         return truth(std::isnan(x()));
  case Op::is_inf:         return truth(std::isinf(x()));
  case Op::f2s:            return float_to_integer(call, x(), true);
  case Op::f2u:            return float_to_integer(call, x(), false);
  case Op::frexp_exponent: return exponent_of(call, x());
  default:                 return converted(call, function_value(call, i));
  }
  // clang-format on
}

uint64_t integer_to_float(const Call &call, uint64_t magnitude, bool negative) {
  // A double holds 53 bits. What lies below them decides the rounding, or sticks to the last one.
  const int excess = std::max(11 - std::countl_zero(magnitude), 0);
  uint64_t kept = magnitude >> excess;
  const uint64_t lost = magnitude - (kept << excess);
  const Rounding rounding = call.attrs.get(attr::rounding);
  if (lost != 0 && call.type.width() < 64)
    kept |= 1;
  else if (lost != 0 && rounding <= Rounding::rte)
    kept += 2 * lost + kept % 2 > uint64_t{1} << excess ? 1 : 0;
  else if (lost != 0 && rounding == (negative ? Rounding::rtn : Rounding::rtp))
    ++kept;
  const double number = std::ldexp(static_cast<double>(kept), excess);
  return converted(call, negative ? -number : number);
}

void float_geometry(Call &call, uint64_t *result) {
  const auto at = [&](size_t operand, uint32_t i) { return real(call, operand, i); };
  const auto give = [&](auto component) {
    for (uint32_t i = 0; i < call.type.components(); ++i)
      result[i] = float_bits(call.type, canonical(component(i).number));
  };
  const Real one = at(0, 0).of(1);
  switch (call.op) {
  case Op::fdot:
    return give([&](uint32_t) { return dot(call, 0, 1); });
  case Op::length:
    return give([&](uint32_t) { return dot(call, 0, 0).root(); });
  case Op::distance: {
    const auto square = [&](uint32_t i) { return (at(0, i) - at(1, i)) * (at(0, i) - at(1, i)); };
    return give([&](uint32_t) { return sum_over(call, square).root(); });
  }
  case Op::normalize: {
    const Real length = dot(call, 0, 0).root();
    return give([&](uint32_t i) { return at(0, i) / length; });
  }
  case Op::cross:
    return give([&](uint32_t i) {
      return at(0, (i + 1) % 3) * at(1, (i + 2) % 3) - at(1, (i + 1) % 3) * at(0, (i + 2) % 3);
    });
  case Op::face_forward: {
    const Real side = one.of(dot(call, 2, 1).number < 0 ? 1 : -1);
    return give([&](uint32_t i) { return at(0, i) * side; });
  }
  case Op::reflect: {
    const Real twice = one.of(2) * dot(call, 1, 0);
    return give([&](uint32_t i) { return at(0, i) - twice * at(1, i); });
  }
  case Op::refract: {
    const Real eta = one.of(call.number(2, 0));
    const Real cosine = dot(call, 1, 0);
    const Real k = one - eta * eta * (one - cosine * cosine);
    return give([&](uint32_t i) {
      return k.number < 0 ? one.of(0) : eta * at(0, i) - (eta * cosine + k.root()) * at(1, i);
    });
  }
  default: {
    const size_t first = call.op == Op::cube_face_coord ? 1 : 0;
    return give([&](uint32_t i) { return one.of(cube_face(call)[first + i]); });
  }
  }
}

} // namespace weft::alu
