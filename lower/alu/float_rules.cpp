// Float ops in terms of simpler ones, at the precision that Vulkan asks of each.
//
//   sqrt x    ->    frcp(rsqrt(x))
//
// They come down to sums, products, `feq` and `flt`; and for singles to `frcp`, `rsqrt`, `exp2`,
// `log2`, `sin`, `f2s` and `s2f`. A double's reciprocal and roots refine a single's.
#include "lower/alu/lower_alu.h"
#include "lower/alu/terms.h"

#include <limits>
#include <numbers>

namespace weft {

namespace pattern {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr Term fma(Term x, Term y, Term z) { return call(Op::fma, x, y, z); }

template <uint32_t width> bool rounds_to_zero(const Match &match) {
  return match.shader.has_float_control(Mode::rounding_rtz, width);
}

// Clears the bits of the fraction that lie below the point.
constexpr Term truncated(Term x, const FloatFormat &format) {
  const Term bits = bits_of(x);
  const Term exponent = format.field(x) - format.bias;
  const Term fraction = like(bits, (uint64_t{1} << format.fraction_bits) - 1);
  const Term below =
      call(Op::ushr, fraction, call(Op::smin, exponent & 0x7ff, format.fraction_bits));
  return cast(Op::bitcast, bits & select(exponent < 0, computed(sign_bit, bits), ~below), x);
}

// Every step is exact, so the rounding mode plays no part.
constexpr Term nearest_even(Term x) {
  const Term below = floor(abs(x));
  const Term rest = abs(x) - below;
  const Term is_odd = floor(below * 0.5) * 2 < below;
  return with_sign_of(x, select(rest > 0.5 || (rest == 0.5 && is_odd), below + 1, below));
}

// Rounds the fraction to ten bits. What is too large for a half becomes an infinity, and what is
// too small for a normal half a zero.
constexpr Term quantized(Term x) {
  constexpr uint32_t least_normal = 0x38800000, rounds_to_it = 0x387fe000;
  constexpr uint32_t overflows = 0x477ff000, infinite = 0x7f800000;
  const Term bits = bits_of(x);
  const Term size = bits & 0x7fffffff;
  const Term rounded = call(Op::smax, (size + 0xfff + (size >> 13 & 1)) & ~0x1fffU, least_normal);
  const Term finite = select(size < rounds_to_it, 0, rounded);
  const Term result = select(size < overflows, finite, call(Op::smax, size, infinite));
  return cast(Op::bitcast, result | (bits & 0x80000000), x);
}

// The reciprocal of the significand, from a single's by two steps of Newton's method, times that of
// the power of two. A denormal counts as zero.
constexpr Term double_reciprocal(Term x) {
  const Term high = doubles.high_word(x);
  const Term exponent = high & doubles.exponent_mask();
  const Term m = doubles.with_high_word(x, (high ^ exponent) | 0x3ff00000);
  Term r = cast(Op::f2f, call(Op::frcp, cast(Op::f2f, m, types::f32)), types::f64);
  for (int step = 0; step < 2; ++step)
    r = fma(r, fma(-m, r, 1), r);
  const Term is_special = exponent == 0 || exponent == doubles.exponent_mask();
  const Term special =
      doubles.from_high_word((high & 0x80000000) | (exponent ^ doubles.exponent_mask()));
  const Term result =
      select(is_special, special, r * doubles.from_high_word(0x7fe00000 - exponent));
  return select(x == x, result, x); // NOLINT(misc-redundant-expression)
}

// A double as m * 4^half_exponent with m in [1, 4), and the reciprocal root of m.
struct Root {
  Term m, half_exponent, reciprocal;
};

constexpr Root double_root(Term x) {
  const Term half_exponent = sshr(doubles.field(x) - doubles.bias, 1);
  const Term m = doubles.with_high_word(x, doubles.high_word(x) - (half_exponent << 21));
  Term r = cast(Op::f2f, call(Op::rsqrt, cast(Op::f2f, m, types::f32)), types::f64);
  for (int step = 0; step < 2; ++step)
    r = fma(r * 0.5, fma(-(m * r), r, 1), r);
  return {m, half_exponent, r};
}

constexpr Term double_reciprocal_root(Term x) {
  const Root root = double_root(x);
  const Term result = root.reciprocal * doubles.power(-root.half_exponent);
  return select(x < 0x1p-1022, infinity, select(x == infinity, 0, result));
}

// One more step, on the root itself, makes that of a perfect square exact.
constexpr Term double_square_root(Term x) {
  const Root root = double_root(x);
  const Term s = root.m * root.reciprocal;
  const Term result =
      fma(fma(-s, s, root.m), root.reciprocal * 0.5, s) * doubles.power(root.half_exponent);
  return select(x < 0x1p-1022, x * 0, select(x < infinity, result, x));
}

// The sum towards zero, with its last bit set if it is inexact. Rounding that to fewer bits gives
// what rounding the true sum would. The error is Knuth's, which needs rounding to nearest.
constexpr Term sum_to_odd(Term x, Term y) {
  const Term sum = x + y;
  const Term y_part = sum - x;
  const Term error = (x - (sum - y_part)) + (y - y_part);
  const Term bits = bits_of(sum);
  const Term is_past = (bits ^ bits_of(error)) < 0;
  return select(abs(error) > 0, cast(Op::bitcast, select(is_past, bits - 1, bits) | 1, sum), sum);
}

// A sum with 2^52 has an integer below 2^32 in its low word.
constexpr Term word_to_double(Term word, double bias) {
  const Term low = cast(Op::bitcast, word, types::u32);
  return Pair(low, like(low, 0x43300000)).as(types::f64) - (0x1p52 + bias);
}

struct CubeFace {
  Term index, s, t;
};

// By Vulkan's table "Cube map face and coordinate selection".
constexpr CubeFace cube_face(Term direction) {
  const Term x = direction[0], y = direction[1], z = direction[2];
  const Term on_z = abs(z) >= abs(x) && abs(z) >= abs(y), on_y = abs(y) >= abs(x);
  const auto by_axis = [&](Term for_x, Term for_y, Term for_z) {
    return select(on_z, for_z, select(on_y, for_y, for_x));
  };
  const Term major = by_axis(x, y, z);
  const auto flipped = [&](Term t) { return select(major < 0, -t, t); };
  const auto place = [&](Term t) { return t / abs(major) * 0.5 + 0.5; };
  return {by_axis(0, like(x, 2), 4) + select(major < 0, 1, like(x, 0)),
          place(by_axis(flipped(-z), x, flipped(x))), place(by_axis(-y, flipped(z), -y))};
}

// NOLINTBEGIN(misc-redundant-expression)
// clang-format off
constexpr void write_comparison_rules(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  const auto lower = [&](Term op, Term formula) -> RuleWriter & { return rules.add(op, formula).exact_steps(); };

  lower(x != y,               !(x == y));
  lower(x <= y,               x < y || x == y);
  lower(call(Op::fne, x, y),  x < y || y < x);
  lower(call(Op::fequ, x, y), !call(Op::fne, x, y));
  lower(call(Op::fltu, x, y), !(y <= x));
  lower(call(Op::fleu, x, y), !(y < x));
  lower(call(Op::is_nan, x),  x != x);
  lower(call(Op::is_inf, x),  abs(x) == infinity);

  rules.add(call(Op::fmin, x, y), call(Op::nmin, x, y)).when(is_native<Op::nmin>);
  rules.add(call(Op::fmax, x, y), call(Op::nmax, x, y)).when(is_native<Op::nmax>);
  rules.add(call(Op::fsat, x),    call(Op::nclamp, x, 0, 1));
  // A select flushes no denormal, and a product does.
  for (const bool flushes : {false, true}) {
    const auto choose = [&](Op op, Term takes_y) {
      const Term chosen = select(takes_y, y, x);
      lower(call(op, x, y), flushes ? chosen * 1 : chosen).approximate();
      if (!flushes)
        rules.when(keeps_denormals);
    };
    choose(Op::fmin, y < x);
    choose(Op::fmax, x < y);
    choose(Op::nmin, y < x || x != x);
    choose(Op::nmax, x < y || x != x);
  }
}

constexpr void write_arithmetic_rules(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real(), z = rules.real();
  const Term single = rules.real({.widths = 32}), wide = rules.real({.widths = 64});
  const Term bits = bits_of(x);

  rules.add(-x,                     -0.0 - x);
  rules.add(abs(x),                 cast(Op::bitcast, bits & ~computed(sign_bit, bits), x)).exact_steps();
  rules.add(call(Op::fscale, x, y), x * y);
  rules.add(fma(x, y, z),           call(Op::fma_fused, x, y, z)).when(is_native<Op::fma_fused>);
  rules.add(fma(x, y, z),           x * y + z);

  rules.add(x / y,                  x * call(Op::frcp, y)).approximate();
  rules.add(call(Op::frcp, x),      1 / x).when(is_native<Op::fdiv>);
  rules.add(call(Op::rsqrt, x),     call(Op::frcp, call(Op::sqrt, x))).when(is_native<Op::sqrt>).approximate();
  rules.add(call(Op::sqrt, single), call(Op::frcp, call(Op::rsqrt, single))).approximate();
  rules.add(call(Op::cos, single),  call(Op::sin, std::numbers::pi / 2 - abs(single))).approximate();
  rules.add(call(Op::frcp, wide),   double_reciprocal(wide)).approximate().exact_steps();
  rules.add(call(Op::rsqrt, wide),  double_reciprocal_root(wide)).approximate().exact_steps();
  rules.add(call(Op::sqrt, wide),   double_square_root(wide)).approximate().exact_steps();

  const CubeFace face = cube_face(single);
  rules.add(call(Op::cube_face_index, single), face.index);
  rules.add(call(Op::cube_face_coord, single), vector({face.s, face.t})).approximate();
}

constexpr void write_rounding_rules(RuleWriter &rules) {
  const auto lower = [&](Term op, Term formula) -> RuleWriter & { return rules.add(op, formula).exact_steps(); };
  for (const FloatFormat &format : {singles, doubles}) {
    const Term x = rules.real({.widths = format.width});
    const Term whole = trunc(x);
    lower(trunc(x),                 with_sign_of(x, floor(abs(x)))).when(is_native<Op::floor>);
    lower(trunc(x),                 truncated(x, format));
    lower(floor(x),                 select(x < whole, whole - 1, whole));
    lower(call(Op::fround_even, x), nearest_even(x));
  }
}

constexpr void write_conversion_rules(RuleWriter &rules) {
  const Term x = rules.real({.widths = 32}), wide = rules.real({.widths = 64}), i = rules.integer({.widths = 32});
  const auto lower = [&](Term op, Term formula) { rules.add(op, formula).exact_steps(); };
  const auto to_single = [](Term word) { return cast(Op::s2f, word, types::f32); };
  const auto to_word = [](Term single) { return cast(Op::f2s, single, types::u32); };

  lower(cast(Op::u2f, i, types::f32),    to_single(i >> 16) * 0x1p16 + to_single(i & 0xffff));
  lower(cast(Op::f2u, x, types::u32),    select(x < 0x1p31, to_word(x), to_word(x - 0x1p31) ^ 0x80000000));
  lower(cast(Op::u2f, i, types::f64),    word_to_double(i, 0));
  lower(cast(Op::s2f, i, types::f64),    word_to_double(i ^ 0x80000000, 0x1p31));
  lower(cast(Op::f2u, wide, types::u32), Pair(trunc(wide) + 0x1.8p52).low);
  lower(cast(Op::f2s, wide, types::u32), Pair(trunc(wide) + 0x1.8p52).low);

  const auto to_half = [](Term single) { return cast(Op::u2u, bits_of(cast(Op::f2f, single, types::f16)), types::u32); };
  const auto from_half = [](Term word) { return cast(Op::f2f, cast(Op::bitcast, cast(Op::u2u, word, types::u16), types::f16), types::f32); };
  lower(call(Op::quantize_f16, x),    quantized(x));
  lower(call(Op::pack_half2x16, x),   to_half(x[0]) | to_half(x[1]) << 16);
  lower(call(Op::unpack_half2x16, i), vector({from_half(i), from_half(i >> 16)}));
}

constexpr void write_float_rules(RuleWriter &rules) {
  write_comparison_rules(rules);
  write_arithmetic_rules(rules);
  write_rounding_rules(rules);
  write_conversion_rules(rules);
}

// A sum of halves may not fit a single. Rounding it twice does no harm to nearest, but it does
// towards zero.
constexpr void write_narrow_float_rules(RuleWriter &rules) {
  const Term a = rules.real({.widths = 16}), b = rules.real({.widths = 16});
  const Term x = cast(Op::f2f, a, types::f32), y = cast(Op::f2f, b, types::f32);

  rules.add(a + b, sum_to_odd(x, y)).when(rounds_to_zero<16>).unless(rounds_to_zero<32>).exact_steps();
  rules.add(a - b, sum_to_odd(x, -y)).when(rounds_to_zero<16>).unless(rounds_to_zero<32>).exact_steps();
}
// clang-format on
// NOLINTEND(misc-redundant-expression)

} // namespace
} // namespace pattern

const pattern::RuleTable &alu_lowering::float_rules() {
  return pattern::compiled<pattern::write_float_rules>;
}

const pattern::RuleTable &alu_lowering::narrow_float_rules() {
  return pattern::compiled<pattern::write_narrow_float_rules>;
}

} // namespace weft
