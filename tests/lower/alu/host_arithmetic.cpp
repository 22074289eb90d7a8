// The reference for the arithmetic lowerings.
#include "tests/lower/alu/host_arithmetic.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <stdexcept>

namespace weft::test {

namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;
using Bits = std::optional<uint64_t>;
using enum Op;

struct Format {
  explicit Format(Type type)
      : width(static_cast<int>(type.width())), fraction(type.is(Kind::e4m3)     ? 3
                                                        : type.is(Kind::bfloat) ? 7
                                                        : width == 8            ? 2
                                                        : width == 16           ? 10
                                                        : width == 32           ? 23
                                                                                : 52),
        least_exponent(2 - (1 << (width - fraction - 2))), sign(uint64_t{1} << (width - 1)),
        hidden(uint64_t{1} << fraction), has_infinity(!type.is(Kind::e4m3)),
        past_largest(has_infinity ? sign - hidden : sign - 1) {}

  int width, fraction, least_exponent;
  uint64_t sign, hidden;
  bool has_infinity;
  uint64_t past_largest;
};

Wide signed_of(Number number) {
  const uint32_t spare = 64 - number.type.width();
  return static_cast<int64_t>(number.bits << spare) >> spare;
}

template <class T> T middle(T x, T y, T z) {
  return std::max(std::min(x, y), std::min(std::max(x, y), z));
}

template <class T> std::optional<T> clamped(T x, T low, T high) {
  return low <= high ? std::optional(std::clamp(x, low, high)) : std::nullopt;
}

std::optional<Wide> bit_field(Op op, std::span<const Number> in) {
  const uint64_t offset = in[in.size() - 2].bits, count = in.back().bits;
  if (offset > 64 || count > 64 || offset + count > in[0].type.width())
    return std::nullopt;
  const UnsignedWide mask = (UnsignedWide{1} << count) - 1;
  if (op == bitfield_insert)
    return (in[0].bits & ~(mask << offset)) | (in[1].bits & mask) << offset;
  const UnsignedWide field = UnsignedWide{in[0].bits} >> offset & mask;
  return op == bitfield_sextract && field > mask / 2 ? field | ~mask : field;
}

// The operands are vectors, or words that each hold four bytes.
std::optional<Wide> dot_product(const HostOp &it, std::span<const Number> in) {
  const bool is_packed = in.size() <= 3;
  const size_t count = is_packed ? 4 : in.size() / 2;
  const auto factor = [&](size_t operand, size_t i, bool is_signed) {
    const Number part =
        is_packed ? Number{types::u8, in[operand].bits >> 8 * i & 0xff} : in[operand * count + i];
    return is_signed ? signed_of(part) : Wide{part.bits};
  };
  const Wide most = all_ones(it.type.width()) >> (it.op == udot ? 0 : 1);
  const Wide least = it.op == udot ? 0 : -most - 1;
  Wide sum = 0;
  for (size_t i = 0; i < count; ++i)
    sum += factor(0, i, it.op != udot) * factor(1, i, it.op == sdot);
  if (in.size() % 2 == 0)
    return sum;
  if (sum < least || sum > most)
    return std::nullopt;
  return std::clamp(sum + (it.op == udot ? Wide{in.back().bits} : signed_of(in.back())), least,
                    most);
}

// The true result, which the caller cuts to the width.
std::optional<Wide> integer_result(const HostOp &it, std::span<const Number> in) {
  const uint32_t width = in[0].type.is_bool() ? 1 : in[0].type.width();
  const Number second = in[in.size() > 1 ? 1 : 0];
  const Wide u = in[0].bits, v = second.bits, w = in.back().bits;
  const Wide i = signed_of(in[0]), j = signed_of(second), k = signed_of(in.back());
  const Wide ones = all_ones(width), most = ones / 2, least = -most - 1;
  const auto highest = [](Wide n) { return Wide{63} - std::countl_zero(static_cast<uint64_t>(n)); };
  const bool cannot_divide = j == 0 || (j == -1 && i == least);
  const std::optional<Wide> none;
  // clang-format off
  switch (it.op) {
  case iadd: return u + v;
  case isub: return u - v;
  case imul: return i * j;
  case ineg: return -u;
  case iand: case band: return u & v;
  case ior: case bor: return u | v;
  case ixor: return u ^ v;
  case inot: case bnot: return ~u;
  case shl: return v < width ? in[0].bits << second.bits : none;
  case sshr: return v < width ? i >> v : none;
  case ushr: return v < width ? u >> v : none;
  case ieq: case beq: return u == v;
  case ine: case bne: return u != v;
  case slt: return i < j;
  case sle: return i <= j;
  case ult: return u < v;
  case ule: return u <= v;
  case udiv: return v == 0 ? none : u / v;
  case umod: return v == 0 ? none : u % v;
  case sdiv: return cannot_divide ? none : i / j;
  case srem: return cannot_divide ? none : i % j;
  case smod: return cannot_divide ? none : (i % j + j) % j;
  case u2u: return u;
  case s2s: return i;
  case iabs: return i < 0 ? -i : i;
  case isign: return std::clamp<Wide>(i, -1, 1);
  case smin: return std::min(i, j);
  case smax: return std::max(i, j);
  case umin: return std::min(u, v);
  case umax: return std::max(u, v);
  case sclamp: return clamped(i, j, k);
  case uclamp: return clamped(u, v, w);
  case smid3: return middle(i, j, k);
  case umid3: return middle(u, v, w);
  case bit_count: return std::popcount(in[0].bits);
  case find_lsb: return u == 0 ? -1 : std::countr_zero(in[0].bits);
  case find_umsb: return highest(u);
  case find_smsb: return highest(i < 0 ? ~i : i);
  case count_leading_zeros: return width - 1 - highest(u);
  case count_trailing_zeros: return std::min<Wide>(std::countr_zero(in[0].bits), width);
  case uadd_carry: return u + v > ones;
  case usub_borrow: return u < v;
  case smul_high: return i * j >> width;
  case umul_high: return UnsignedWide{in[0].bits} * second.bits >> width;
  case smul_32x16: return i * static_cast<int16_t>(v);
  case umul_32x16: return u * static_cast<uint16_t>(v);
  case sadd_sat: return std::clamp(i + j, least, most);
  case ssub_sat: return std::clamp(i - j, least, most);
  case uadd_sat: return std::min(u + v, ones);
  case usub_sat: return std::max<Wide>(u - v, 0);
  case sabs_diff: return std::max(i - j, j - i);
  case uabs_diff: return std::max(u - v, v - u);
  case saverage: return (i + j) >> 1;
  case uaverage: return (u + v) >> 1;
  case saverage_rounded: return (i + j + 1) >> 1;
  case uaverage_rounded: return (u + v + 1) >> 1;
  case bitfield_insert: case bitfield_sextract: case bitfield_uextract: return bit_field(it.op, in);
  case sdot: case udot: case sudot: return dot_product(it, in);
  // clang-format on
  case bit_reverse: {
    Wide reversed = 0;
    for (uint32_t bit = 0; bit < width; ++bit)
      reversed = reversed * 2 + (u >> bit & 1);
    return reversed;
  }
  default:
    throw std::runtime_error("no host arithmetic for " + std::string(op_info(it.op).name));
  }
}

template <class Float> Float fused(Float x, Float y, Float z, Rounding rounding) {
  const volatile Float factor = x; // so that the work stays between the two changes of mode
  std::fesetround(rounding == Rounding::rtz ? FE_TOWARDZERO : FE_TONEAREST);
  const volatile Float result = std::fma(static_cast<Float>(factor), y, z);
  std::fesetround(FE_TONEAREST);
  return result;
}

// `Real` is wide enough that rounding its result again does no harm.
template <class Real> Bits float_result(const HostOp &it, std::span<const Number> in) {
  const auto operand = [&](size_t n) {
    return n < in.size() && in[n].type.is_float() ? static_cast<Real>(real_of(in[n])) : 0;
  };
  const Real x = operand(0), y = operand(1), z = operand(2);
  const auto real = [&](Real result) { return encode(it.type, result, it.rounding, it.saturates); };
  const auto integer = [&](Real low, Real past) {
    return std::trunc(x) >= low && x < past ? Bits(static_cast<uint64_t>(static_cast<Wide>(x)))
                                            : Bits();
  };
  const auto if_ordered = [&](Real result) {
    return std::isunordered(x, y) ? Bits() : real(result);
  };
  const auto half_range = [&] {
    return std::ldexp(Real{1}, static_cast<int>(it.type.width()) - 1);
  };
  int exponent = 0;
  // clang-format off
  switch (it.op) {
  case fadd: return real(x + y);
  case fsub: return real(x - y);
  case fmul: return real(x * y);
  case fdiv: return real(x / y);
  case frcp: return real(1 / x);
  case fneg: return real(-x);
  case fabs: return real(std::fabs(x));
  case fsign: return if_ordered(x > 0 ? 1 : x < 0 ? -1 : x);
  case sqrt: return x < 0 ? Bits() : real(std::sqrt(x));
  case rsqrt: return x < 0 ? Bits() : real(1 / std::sqrt(x));
  case floor: return real(std::floor(x));
  case ceil: return real(std::ceil(x));
  case ftrunc: return real(std::trunc(x));
  case fround_even: return real(std::nearbyint(x));
  case fract: return real(x - std::floor(x));
  case feq: return x == y;
  case fneu: return x != y;
  case flt: return x < y;
  case fle: return x <= y;
  case fne: return std::islessgreater(x, y);
  case fequ: return !std::islessgreater(x, y);
  case fltu: return !(x >= y);
  case fleu: return !(x > y);
  case is_nan: return std::isnan(x);
  case is_inf: return std::isinf(x);
  case fmin: return if_ordered(std::min(x, y));
  case fmax: return if_ordered(std::max(x, y));
  case nmin: return real(std::fmin(x, y));
  case nmax: return real(std::fmax(x, y));
  case nclamp: return y <= z ? real(std::fmin(std::fmax(x, y), z)) : Bits();
  case fsat: return real(std::fmin(std::fmax(x, Real{0}), Real{1}));
  case f2f: return real(x);
  case f2s: return integer(-half_range(), half_range());
  case f2u: return integer(0, 2 * half_range());
  case frexp_significand: return std::isfinite(x) ? real(std::frexp(x, &exponent)) : Bits();
  // clang-format on
  case frexp_exponent:
    std::frexp(x, &exponent);
    return std::isfinite(x) ? Bits(exponent) : Bits();
  case ldexp: {
    const Wide power = signed_of(in[1]);
    const long double result =
        std::ldexp(real_of(in[0]), static_cast<int>(std::clamp<Wide>(power, -4000, 4000)));
    const uint64_t bits = encode(it.type, result);
    const int bias = 1 - Format(it.type).least_exponent;
    return power > bias + 1 || power < 1 - bias || std::isinf(real_of({it.type, bits})) ? Bits()
                                                                                        : bits;
  }
  case fma:
  case fma_fused:
    if (it.type == types::f32)
      return real(
          fused(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z), it.rounding));
    return real(fused(x, y, z, it.rounding));
  case quantize_f16: {
    const long double half = real_of({types::f16, encode(types::f16, x)});
    return real(static_cast<Real>(std::fabs(half) < least_normal(types::f16) ? half * 0 : half));
  }
  case pack_half2x16:
    return encode(types::f16, x) | encode(types::f16, y) << 16;
  default:
    throw std::runtime_error("no host arithmetic for " + std::string(op_info(it.op).name));
  }
}

// The first component is in the lowest bits.
uint64_t reinterpreted(const HostOp &it, std::span<const Number> in) {
  uint64_t whole = 0;
  for (size_t i = 0; i < in.size(); ++i)
    whole |= in[i].bits << i * in[i].type.width();
  return whole >> it.component * it.type.width();
}

Bits uncut_result(const HostOp &it, std::span<const Number> in) {
  switch (it.op) {
  case select:
    return in[in[0].bits != 0 ? 1 : 2].bits;
  case bitcast:
    return reinterpreted(it, in);
  case s2f:
    return encode(it.type, static_cast<long double>(signed_of(in[0])), it.rounding);
  case u2f:
    return encode(it.type, static_cast<long double>(in[0].bits), it.rounding);
  case unpack_half2x16:
    return encode(it.type, real_of({types::f16, in[0].bits >> 16 * it.component & 0xffff}));
  default:
    break;
  }
  if (in[0].type.is_float())
    return in[0].type.width() < 32 ? float_result<long double>(it, in)
                                   : float_result<double>(it, in);
  const std::optional<Wide> result = integer_result(it, in);
  return result ? Bits(static_cast<uint64_t>(*result)) : Bits();
}

} // namespace

long double least_normal(Type type) { return std::ldexp(1.0L, Format(type).least_exponent); }

long double real_of(Number number) {
  if (number.type == types::f32)
    return std::bit_cast<float>(static_cast<uint32_t>(number.bits));
  if (number.type == types::f64)
    return std::bit_cast<double>(number.bits);
  const Format format(number.type);
  const uint64_t size = number.bits & (format.sign - 1);
  const int steps = std::max(static_cast<int>(size >> format.fraction), 1) - 1;
  long double magnitude = std::ldexp(static_cast<long double>(size - steps * format.hidden),
                                     format.least_exponent + steps - format.fraction);
  if (size >= format.past_largest)
    magnitude = size == format.past_largest && format.has_infinity ? INFINITY : NAN;
  return size == number.bits ? magnitude : -magnitude;
}

uint64_t encode(Type type, long double real, Rounding rounding, bool saturates) {
  if (type == types::f32 && rounding == Rounding::rte)
    return std::bit_cast<uint32_t>(static_cast<float>(real));
  if (type == types::f64 && rounding == Rounding::rte)
    return std::bit_cast<uint64_t>(static_cast<double>(real));
  const Format format(type);
  const uint64_t sign = std::signbit(real) ? format.sign : 0;
  if (std::isnan(real))
    return sign | (format.sign - 1);
  if (std::isinf(real))
    return sign | (format.past_largest - (saturates ? 1 : 0));
  const int exponent = std::max(real == 0 ? INT32_MIN : std::ilogb(real), format.least_exponent);
  const long double units = std::ldexp(std::fabs(real), format.fraction - exponent);
  const bool grows = rounding == (sign != 0 ? Rounding::rtn : Rounding::rtp);
  const long double whole = rounding == Rounding::rte ? std::nearbyint(units)
                            : grows                   ? std::ceil(units)
                                                      : std::floor(units);
  const uint64_t size =
      (exponent - format.least_exponent) * format.hidden + static_cast<uint64_t>(whole);
  const bool stays_finite = saturates || (rounding != Rounding::rte && !grows);
  return sign | std::min(size, format.past_largest - (stays_finite ? 1 : 0));
}

std::optional<uint64_t> host_result(const HostOp &op, std::span<const Number> in) {
  const Bits result = uncut_result(op, in);
  return result ? Bits(*result & all_ones(op.type.is_bool() ? 1 : op.type.width())) : Bits();
}

} // namespace weft::test
