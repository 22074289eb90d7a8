// Writes out GLSL's functions in the ops that all hardware has.
//
// Each function has a rule, which applies unless the op is native. A formula may use other
// functions, which are then expanded in turn. Where Vulkan says that a function's precision is
// inherited from a formula, this is that formula.
//
//   mix(x, y, a)    ->    x * (1 - a) + y * a
#include "lower/alu/lower_alu.h"
#include "lower/alu/terms.h"

#include <weft/driver.h>
#include <weft/passes.h>
#include <weft/rules.h>

#include <numbers>

namespace weft {

namespace pattern {
namespace {

using namespace std::numbers;

constexpr Term sqrt(Term x) { return call(Op::sqrt, x); }
constexpr Term exp(Term x) { return call(Op::exp, x); }
constexpr Term log(Term x) { return call(Op::log, x); }
constexpr Term dot(Term x, Term y) { return call(Op::fdot, x, y); }

// No later pass may reassociate it, or cancel it against another.
constexpr Term exact_product(Term x, Term y) {
  return instruction(Op::fmul, {x, y}, attr::exact(true));
}

constexpr Term clamp(Op min, Op max, Term x, Term low, Term high) {
  return call(min, call(max, x, low), high);
}

constexpr Term middle(Op min, Op max, Term x, Term y, Term z) {
  return call(max, call(min, x, y), call(min, call(max, x, y), z));
}

constexpr Term smoothstep(Term low, Term high, Term x) {
  const Term t = call(Op::nclamp, (x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

constexpr Term length(Term x) { return sqrt(dot(x, x)); }

constexpr Term cross(Term x, Term y) {
  return swizzle(x, {1, 2, 0}) * swizzle(y, {2, 0, 1}) -
         swizzle(y, {1, 2, 0}) * swizzle(x, {2, 0, 1});
}

constexpr Term refract(Term incident, Term normal, Term ratio) {
  const Term eta = cast(Op::f2f, ratio, incident);
  const Term cosine = dot(normal, incident);
  const Term k = 1 - eta * eta * (1 - cosine * cosine);
  return select(k < 0, 0, eta * incident - (eta * cosine + sqrt(k)) * normal);
}

// The polynomial meets atan(t) / t at the Chebyshev nodes of t^2 in [0, 1]. Its relative error is
// below 2^-22, where Vulkan allows 4096 ULP.
constexpr Term atan2(Term y, Term x) {
  constexpr double coefficients[] = {0.0237805186, -0.0588297531, 0.0986886546, -0.140032902,
                                     0.199669618,  -0.333318127,  0.999999882};
  const Term rise = abs(y);
  const Term run = abs(x);
  const Term steep = run < rise;
  // Vulkan defines a division only for divisors up to 2^126, whose reciprocal is a normal number.
  const Term larger = select(steep, rise, run);
  const Term scale = select(larger > 0x1p126, 0.25, like(larger, 1));
  const Term t =
      select(rise == run, 1,
             exact_product(select(steep, run, rise), scale) / exact_product(larger, scale));
  const Term square = t * t;
  Term sum = -0.00455979199;
  for (const double coefficient : coefficients)
    sum = sum * square + coefficient;
  const Term octant = sum * t;
  const Term quadrant = select(steep, pi / 2 - octant, octant);
  return with_sign_of(y, select(x < 0, pi - quadrant, quadrant));
}

// Of a right triangle whose hypotenuse is 1.
constexpr Term other_side(Term x) { return sqrt((1 - x) * (1 + x)); }

// With a negative exponent nothing overflows.
constexpr Term tanh(Term x) {
  const Term e = exp(-2 * abs(x));
  return with_sign_of(x, (1 - e) / (1 + e));
}

// A float's exponents span more than one power of two can, so there are three factors.
constexpr Term ldexp(Term x, Term exponent, const FloatFormat &format) {
  const auto step = [&](Term e) { return call(Op::sclamp, e, 1 - format.bias, format.bias); };
  const Term first = step(exponent);
  const Term second = step(exponent - first);
  return x * format.power(step(exponent - first - second)) * format.power(second) *
         format.power(first);
}

struct Decomposed {
  Term significand, exponent;
};

// A denormal is scaled to a normal number first.
constexpr Decomposed frexp(Term x, const FloatFormat &format) {
  const int raised = format.fraction_bits + 1;
  const Term is_denormal = abs(x) < power_of_two(1 - format.bias);
  const Term normal = select(is_denormal, x * power_of_two(raised), x);
  const Term field = format.field(normal);
  const Term high = (format.high_word(normal) & ~format.exponent_mask()) |
                    (format.bias - 1) << format.exponent_shift();
  const Term bias = select(is_denormal, format.bias - 1 + raised, like(field, format.bias - 1));
  return {select(x == 0, x, format.with_high_word(normal, high)), select(x == 0, 0, field - bias)};
}

constexpr uint32_t largest_field(uint32_t width, bool is_signed) {
  return (1U << (is_signed ? width - 1 : width)) - 1;
}

constexpr Term pack(Term x, uint32_t width, bool is_signed) {
  const Term scaled = call(Op::fclamp, x, is_signed ? -1 : 0, 1) * largest_field(width, is_signed);
  const Term fields =
      cast(Op::f2s, call(Op::fround_even, scaled), types::u32) & largest_field(width, false);
  Term word = fields[0];
  for (uint32_t i = 1; i < 32 / width; ++i)
    word = word | fields[i] << i * width;
  return word;
}

constexpr Term unpack(Term word, uint32_t width, bool is_signed) {
  const Term to_top = width == 8 ? vector({like(word, 24), 16, 8, 0}) : vector({like(word, 16), 0});
  const Term fields = call(is_signed ? Op::sshr : Op::ushr, word << to_top, 32 - width);
  const Term ratio = cast(Op::s2f, fields, types::f32) / largest_field(width, is_signed);
  return is_signed ? call(Op::fmax, ratio, -1) : ratio;
}

// A shift by all bits is undefined, so an empty field is a case of its own.
constexpr Term extract_field(Op shift, Term base, Term offset, Term count, uint32_t width) {
  return select(count == 0, 0, call(shift, base << (width - offset - count), width - count));
}

constexpr Term insert_field(Term base, Term field, Term offset, Term count, uint32_t width) {
  const Term mask = like(base, -1) >> (width - count) << offset;
  return select(count == 0, base, (base & ~mask) | (field << offset & mask));
}

constexpr Term smod(Term i, Term j) {
  const Term rest = call(Op::srem, i, j);
  return select(rest == 0, rest, select((rest ^ j) < 0, rest + j, rest));
}

// clang-format off
constexpr void write_float_expansions(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real(), z = rules.real();
  const Term scalar = rules.real({.components = 1});
  const auto exact = [&](Term function, Term formula) { rules.add(function, formula).unless(root_is_native); };
  const auto close = [&](Term function, Term formula) { exact(function, formula); rules.approximate(); };

  close(call(Op::fmod, x, y),            x - y * floor(x / y));
  close(call(Op::frem, x, y),            x - y * trunc(x / y));
  close(call(Op::fsign, x),              select(x > 0, 1, select(x < 0, -1, like(x, 0))));
  exact(call(Op::ceil, x),               -floor(-x));
  exact(call(Op::fround, x),             call(Op::fround_even, x));
  exact(call(Op::fract, x),              x - floor(x));
  exact(call(Op::modf_fraction, x),      with_sign_of(x, select(call(Op::is_inf, x), 0, x - trunc(x))));
  close(call(Op::radians, x),            x * (pi / 180));
  close(call(Op::degrees, x),            x * (180 / pi));
  exact(call(Op::step, x, y),            select(y < x, 0, like(x, 1)));
  close(call(Op::mix, x, y, z),          x + (y - x) * z);
  rules.inexact();
  close(call(Op::mix, x, y, z),          x * (1 - z) + y * z);
  close(call(Op::smoothstep, x, y, z),   smoothstep(x, y, z));
  exact(call(Op::fclamp, x, y, z),       clamp(Op::fmin, Op::fmax, x, y, z));
  exact(call(Op::nclamp, x, y, z),       clamp(Op::nmin, Op::nmax, x, y, z));
  exact(call(Op::fmid3, x, y, z),        middle(Op::fmin, Op::fmax, x, y, z));

  close(call(Op::length, x),             length(x));
  close(call(Op::distance, x, y),        length(x - y));
  close(call(Op::normalize, x),          x / length(x));
  close(call(Op::cross, x, y),           cross(x, y));
  close(call(Op::reflect, x, y),         x - 2 * dot(y, x) * y);
  close(call(Op::refract, x, y, scalar), refract(x, y, scalar));
  close(call(Op::face_forward, x, y, z), select(dot(z, y) < 0, x, -x));
}

// Halves are computed as singles. Vulkan has none of these functions for doubles.
constexpr void write_transcendental_expansions(RuleWriter &rules) {
  const Term a = rules.real({.widths = 16 | 32}), b = rules.real({.widths = 16 | 32});
  const Term x = cast(Op::f2f, a, types::f32), y = cast(Op::f2f, b, types::f32);
  const auto expand = [&](Term function, Term formula) { rules.add(function, formula).unless(root_is_native).approximate(); };

  expand(call(Op::exp, a),      call(Op::exp2, x * log2e));
  expand(call(Op::log, a),      call(Op::log2, x) * ln2);
  expand(call(Op::pow, a, b),   call(Op::exp2, y * call(Op::log2, x)));
  expand(call(Op::tan, a),      call(Op::sin, x) / call(Op::cos, x));
  expand(call(Op::atan2, a, b), atan2(x, y));
  expand(call(Op::atan, a),     call(Op::atan2, x, 1));
  expand(call(Op::asin, a),     call(Op::atan2, x, other_side(x)));
  expand(call(Op::acos, a),     call(Op::atan2, other_side(x), x));
  expand(call(Op::sinh, a),     (exp(x) - exp(-x)) * 0.5);
  expand(call(Op::cosh, a),     (exp(x) + exp(-x)) * 0.5);
  expand(call(Op::tanh, a),     tanh(x));
  expand(call(Op::asinh, a),    with_sign_of(x, log(abs(x) + sqrt(x * x + 1))));
  expand(call(Op::acosh, a),    log(x + sqrt(x * x - 1)));
  expand(call(Op::atanh, a),    log((1 + x) / (1 - x)) * 0.5);
}

constexpr void write_integer_expansions(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer(), k = rules.integer();
  const auto expand = [&](Term function, Term formula) { rules.add(function, formula).unless(root_is_native); };

  expand(call(Op::iabs, i),         call(Op::smax, i, -i));
  expand(call(Op::isign, i),        call(Op::sclamp, i, -1, 1));
  expand(call(Op::sclamp, i, j, k), clamp(Op::smin, Op::smax, i, j, k));
  expand(call(Op::uclamp, i, j, k), clamp(Op::umin, Op::umax, i, j, k));
  expand(call(Op::smid3, i, j, k),  middle(Op::smin, Op::smax, i, j, k));
  expand(call(Op::umid3, i, j, k),  middle(Op::umin, Op::umax, i, j, k));
  expand(call(Op::smod, i, j),      smod(i, j));

  const auto expand_exactly = [&](Term function, Term formula) { expand(function, formula); rules.exact_steps(); };
  expand_exactly(call(Op::uadd_carry, i, j),  select(ult(i + j, i), 1, like(i, 0)));
  expand_exactly(call(Op::usub_borrow, i, j), select(ult(i, j), 1, like(i, 0)));
}

// These work on the bits of 32-bit operands and of 64-bit scalars. Other widths stay as they are.
constexpr void write_field_expansions(RuleWriter &rules) {
  const Term offset = rules.integer({.widths = 32, .components = 1});
  const Term count = rules.integer({.widths = 32, .components = 1});
  const Term e = rules.integer({.widths = 32});
  const auto expand = [&](Term function, Term formula) { rules.add(function, formula).unless(root_is_native).exact_steps(); };

  for (const FloatFormat &format : {singles, doubles}) {
    const uint8_t width = format.width;
    const Accepts accepts = {.widths = width, .components = static_cast<uint8_t>(width == 64 ? 1 : 0)};
    const Term x = rules.real(accepts), i = rules.integer(accepts), j = rules.integer(accepts);
    const Decomposed parts = frexp(x, format);
    expand(call(Op::ldexp, x, e),                          ldexp(x, e, format));
    expand(call(Op::frexp_significand, x),                 parts.significand);
    expand(cast(Op::frexp_exponent, x, types::i32),        parts.exponent);
    expand(call(Op::bitfield_insert, i, j, offset, count), insert_field(i, j, offset, count, width));
    expand(call(Op::bitfield_sextract, i, offset, count),  extract_field(Op::sshr, i, offset, count, width));
    expand(call(Op::bitfield_uextract, i, offset, count),  extract_field(Op::ushr, i, offset, count, width));
  }
}

constexpr void write_packing_expansions(RuleWriter &rules) {
  const Term x = rules.real({.widths = 32}), i = rules.integer({.widths = 32});
  const auto expand = [&](Term function, Term formula) { rules.add(function, formula).unless(root_is_native).exact_steps(); };

  expand(call(Op::pack_snorm4x8, x),    pack(x, 8, true));
  expand(call(Op::pack_unorm4x8, x),    pack(x, 8, false));
  expand(call(Op::pack_snorm2x16, x),   pack(x, 16, true));
  expand(call(Op::pack_unorm2x16, x),   pack(x, 16, false));
  expand(call(Op::unpack_snorm4x8, i),  unpack(i, 8, true));
  expand(call(Op::unpack_unorm4x8, i),  unpack(i, 8, false));
  expand(call(Op::unpack_snorm2x16, i), unpack(i, 16, true));
  expand(call(Op::unpack_unorm2x16, i), unpack(i, 16, false));
}
// clang-format on

constexpr void write_expansions(RuleWriter &rules) {
  write_float_expansions(rules);
  write_transcendental_expansions(rules);
  write_integer_expansions(rules);
  write_field_expansions(rules);
  write_packing_expansions(rules);
}

} // namespace
} // namespace pattern

const pattern::RuleTable &expansion_rules() { return pattern::compiled<pattern::write_expansions>; }

Result<bool> pass::expand_functions(Shader &shader, const PipelineOptions &options) {
  NativeOps ops = native_ops(options);
  pattern::RewriteOptions rewriting = alu_lowering::options_for(ops);
  rewriting.allow_inexact = driver_options(options).optimize;
  return pattern::rewrite(shader, {&expansion_rules(), 1}, rewriting);
}

} // namespace weft
