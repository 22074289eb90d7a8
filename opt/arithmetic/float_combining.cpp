// The rules of combine_instructions for float arithmetic.
//
// Most are inexact, and name the freedoms that they take. Vulkan grants all of them unless the
// shader withholds them, and lets a function's formula be rearranged in the same ways.
//
//   x / sqrt(y)               ->    x * rsqrt(y)
//   exp2(log2(x) * 2)         ->    x * x
#include "opt/arithmetic/terms.h"

#include <weft/rules.h>

#include <cmath>

namespace weft {

namespace pattern::combining {
namespace {

using enum FastMath;
constexpr Set<FastMath> finite = {not_nan, not_inf};
constexpr Set<FastMath> regrouping = {reassociate, no_signed_zero};

double number(const Match &match, uint32_t argument) {
  return float_value(match.type(argument), bits(match, argument));
}

// Constants that are joined must not overflow or vanish where the steps that they replace did not.
bool is_moderate(const Match &match, double value) {
  const double limit = width(match) == 16 ? 0x1p12 : 0x1p100;
  return std::fabs(value) < limit && std::fabs(value) > 1 / limit;
}
bool have_moderate_product(const Match &match) {
  return is_moderate(match, number(match, 0) * number(match, 1));
}
bool have_finite_sum(const Match &match) {
  return is_moderate(match, 1 + std::fabs(number(match, 0)) + std::fabs(number(match, 1)));
}
bool is_moderate_and_positive(const Match &match) {
  return number(match, 0) > 0 && is_moderate(match, number(match, 0) * number(match, 0));
}

// Arguments: a scale, a count and perhaps a mask. The field is small enough to convert exactly.
bool can_scale_in_place(const Match &match) {
  const uint64_t count = bits(match, 1);
  return count < 32 && is_moderate(match, std::ldexp(number(match, 0), -32)) &&
         (match.arguments[2] ? bits(match, 2) < 1U << 24 : count >= 8);
}
uint64_t scaled_down(const Match &match) {
  return float_bits(match.type(), std::ldexp(number(match, 0), -static_cast<int>(bits(match, 1))));
}
bool converts_exactly(const Match &match) {
  return match.range().min >= -(1 << 24) && match.range().max <= 1 << 24;
}

constexpr Term rcp(Term x) { return call(Op::frcp, x); }
constexpr Term root(Term x) { return call(Op::sqrt, x); }
constexpr Term rsqrt(Term x) { return call(Op::rsqrt, x); }
constexpr Term exp2(Term x) { return call(Op::exp2, x); }
constexpr Term log2(Term x) { return call(Op::log2, x); }

// NOLINTBEGIN(misc-redundant-expression)
// clang-format off
constexpr void write_negation_rules(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real(), c = rules.real(constants);

  rules.add(x - c,      x + -c);
  rules.add(-x * c,     x * -c);
  rules.add(-(x * c),   x * -c).inexact(reassociate);
  rules.add(0 - x,      -x).when(is_native<Op::fneg>).inexact(no_signed_zero);
  rules.add(-(x - y),   y - x).inexact(regrouping);
  rules.add(-(x + c),   -c - x).inexact(regrouping);
  rules.add(-x - y,     -(x + y)).inexact(regrouping);
  rules.add(-x * y,     -(x * y)).inexact(reassociate);
  rules.add((x - y) * -1, y - x).inexact(regrouping);
  rules.add(call(Op::fabs, x), x).when(is_not_negative, x).inexact(no_signed_zero);
  rules.add(-x < c,     -c < x);
  rules.add(c < -x,     x < -c);
}

constexpr void write_polynomial_rules(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real(), z = rules.real();
  const Term c = rules.real(constants), d = rules.real(constants), e = rules.real(constants);
  const Term p = rules.boolean();

  rules.add(x + 0,               x).inexact(no_signed_zero);
  rules.add(x * 0,               0).inexact(finite | no_signed_zero);
  rules.add(x * -0.0,            0).inexact(finite | no_signed_zero);
  rules.add(x - x,               0).inexact(finite);
  rules.add((x + y) - y,         x).inexact(finite | regrouping);
  rules.add((x - y) + y,         x).inexact(finite | regrouping);
  rules.add(x - (x - y),         y).inexact(finite | regrouping);
  rules.add((x * c) * d,         x * (c * d)).when(have_moderate_product, c, d).inexact(reassociate);
  rules.add((x + c) + d,         x + (c + d)).when(have_finite_sum, c, d).inexact(regrouping);
  rules.add((c - x) + d,         (c + d) - x).when(have_finite_sum, c, d).inexact(regrouping);
  rules.add(d - (x + c),         (d - c) - x).when(have_finite_sum, c, d).inexact(regrouping);
  rules.add(d - (c - x),         x + (d - c)).when(have_finite_sum, c, d).inexact(regrouping);
  rules.add((x * c + d) * e,     x * (c * e) + d * e).when(have_moderate_product, c, e).when(have_moderate_product, d, e).inexact();
  rules.add((x + c) * d + e,     x * d + (c * d + e)).when(have_moderate_product, c, d).when(have_finite_sum, d, e).inexact();
  rules.add(x * (1 - z) + y * z, x + (y - x) * z).inexact();
  rules.add(x * select(p, 1, like(x, 0)), select(p, x, 0)).inexact(finite | no_signed_zero);
  rules.add(x * select(p, 0, like(x, 1)), select(p, 0, x)).inexact(finite | no_signed_zero);
}

constexpr void write_function_rules(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  const Term c = rules.real(constants), d = rules.real(constants);
  const Term square = x * x, fourth = square * square;

  rules.add(x / root(y),       x * rsqrt(y)).inexact();
  rules.add(x / c,             x * (1 / c)).when(have_moderate_product, c, c).inexact(reciprocal);
  rules.add(rcp(root(x)),      rsqrt(x)).inexact();
  rules.add(rcp(rsqrt(x)),     root(x)).inexact();
  rules.add(rcp(rcp(x)),       x).inexact();
  rules.add(x * rcp(x),        1).inexact();
  rules.add(root(x) * root(x), x).inexact();
  rules.add(root(square),      call(Op::fabs, x)).inexact();
  rules.add(root(x) < c,       x < c * c).when(is_moderate_and_positive, c).inexact();
  rules.add(c < root(x),       c * c < x).when(is_moderate_and_positive, c).inexact();

  rules.add(exp2(log2(x)),       x).inexact();
  rules.add(log2(exp2(x)),       x).inexact();
  rules.add(exp2(x) * exp2(y),   exp2(x + y)).inexact();
  rules.add(exp2(-log2(x)),      rcp(x)).inexact();
  rules.add(exp2(log2(x) * 0.5), root(x)).inexact();
  rules.add(exp2(log2(x) * 2),   square).inexact();
  rules.add(exp2(log2(x) * 3),   square * x).inexact();
  rules.add(exp2(log2(x) * 4),   fourth).inexact();
  rules.add(exp2(log2(x) * 5),   fourth * x).inexact();
  rules.add(exp2(log2(x) * 6),   fourth * square).inexact();
  rules.add(exp2(log2(x) * 8),   fourth * fourth).inexact();

  for (const Op extreme : {Op::nmin, Op::nmax}) {
    rules.add(call(extreme, x, x),                   x).when(keeps_denormals);
    rules.add(call(extreme, call(extreme, x, y), y), call(extreme, x, y));
    rules.add(call(extreme, call(extreme, x, c), d), call(extreme, x, call(extreme, c, d))).inexact(no_signed_zero);
  }
}

// A field need not be shifted down before it is converted, if the scale is made smaller instead.
constexpr void write_conversion_rules(RuleWriter &rules) {
  const Term x = rules.real(), c = rules.real({.widths = 32, .only_constants = true});
  const Term i = rules.integer({.widths = 32});
  const Term k = rules.integer({.widths = 32, .only_constants = true}), m = rules.integer({.widths = 32, .only_constants = true});
  const auto from_unsigned = [](Term word) { return cast(Op::u2f, word, types::f32); };
  const auto from_signed = [](Term word) { return cast(Op::s2f, word, types::f32); };
  const Term smaller = computed(scaled_down, c, k);

  rules.add(from_unsigned((i >> k) & m) * c,            from_unsigned(i & (m << k)) * smaller).when(can_scale_in_place, c, k, m);
  rules.add(from_signed(call(Op::sshr, i << k, k)) * c, from_signed(i << k) * smaller).when(can_scale_in_place, c, k);
  rules.add(from_signed(i),                             from_unsigned(i)).when(is_not_negative, i).when(is_native<Op::u2f>);
  rules.add(from_unsigned(i),                           from_signed(i)).when(is_not_negative, i).unless(root_is_native);
  rules.add(cast(Op::f2s, from_signed(i), i),           i).when(converts_exactly, i);
  for (const Op to_integer : {Op::f2s, Op::f2u})
    rules.add(cast(to_integer, call(Op::ftrunc, x), types::u32), cast(to_integer, x, types::u32));
}

// HLSL's f16tof32 and f32tof16 take one half at a time.
constexpr void write_half_rules(RuleWriter &rules) {
  const Term i = rules.integer({.widths = 32, .components = 1});
  const Term x = rules.real({.widths = 32, .components = 1}), y = rules.real({.widths = 32, .components = 1});
  const auto unpack = [](Term word) { return call(Op::unpack_half2x16, word); };
  const auto pack = [](Term low, Term high) { return call(Op::pack_half2x16, vector({low, high})); };

  rules.add(unpack(i & 0xffff)[0],                unpack(i)[0]);
  rules.add(unpack(i >> 16)[0],                   unpack(i)[1]);
  rules.add(pack(x, 0) & 0xffff,                  pack(x, 0));
  rules.add(pack(x, 0) | pack(y, 0) << 16,        pack(x, y));
  rules.add(pack(x, 0) + (pack(y, 0) << 16),      pack(x, y));
}
// clang-format on
// NOLINTEND(misc-redundant-expression)

constexpr void write_float_combining(RuleWriter &rules) {
  write_polynomial_rules(rules);
  write_negation_rules(rules);
  write_function_rules(rules);
  write_conversion_rules(rules);
  write_half_rules(rules);
}

} // namespace
} // namespace pattern::combining

const pattern::RuleTable &float_combining_rules() {
  return pattern::compiled<pattern::combining::write_float_combining>;
}

} // namespace weft
