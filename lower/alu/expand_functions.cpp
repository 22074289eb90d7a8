// Writes out GLSL's functions in the ops that all hardware has.
//
//   mix(x, y, a)    ->    x * (1 - a) + y * a
//
// Where Vulkan says that a function's precision is inherited from a formula, this is that formula.
#include "lower/alu/formula.h"
#include "lower/common.h"

#include <weft/driver.h>

#include <algorithm>
#include <numbers>

namespace weft::formula {

namespace {

using namespace std::numbers;

// An instruction's operands.
struct In {
  Term x, y, z, w;
};

Term abs(Term x) { return call(Op::fabs, x); }
Term sqrt(Term x) { return call(Op::sqrt, x); }
Term exp(Term x) { return call(Op::exp, x); }
Term log(Term x) { return call(Op::log, x); }
Term like(Term x, double number) { return x.formula->typed(number, x.type()); }
Term bits_of(Term x) { return cast(Op::bitcast, x, x.type().with_kind(Kind::uint)); }

// No later pass may reassociate it, or cancel it against another.
Term exact_product(Term x, Term y) {
  return x.formula->add(Op::fmul, x.type(), {x, y}, attr::exact(true));
}

Term with_sign_of(Term x, Term magnitude) {
  const auto sign = -static_cast<double>(uint64_t{1} << (x.type().width() - 1));
  return cast(Op::bitcast, bits_of(abs(magnitude)) | (bits_of(x) & sign), x.type());
}

Term sign(In a) { return select(a.x > 0, 1, select(a.x < 0, -1, like(a.x, 0))); }

template <Op min, Op max> Term clamp(In a) { return call(min, call(max, a.x, a.y), a.z); }

template <Op min, Op max> Term middle(In a) {
  return call(max, call(min, a.x, a.y), call(min, call(max, a.x, a.y), a.z));
}

Term smoothstep(In a) {
  const Term t = call(Op::nclamp, (a.z - a.x) / (a.y - a.x), 0, 1);
  return t * t * (3 - 2 * t);
}

Term refract(In a) {
  const Term eta = cast(Op::f2f, a.z, a.x.type());
  const Term cosine = dot(a.y, a.x);
  const Term k = 1 - eta * eta * (1 - cosine * cosine);
  return select(k < 0, 0, eta * a.x - (eta * cosine + sqrt(k)) * a.y);
}

// The polynomial meets atan(t) / t at the Chebyshev nodes of t^2 in [0, 1]. Its relative error is
// below 2^-22, where Vulkan allows 4096 ULP.
Term atan2(In a) {
  constexpr double coefficients[] = {0.0237805186, -0.0588297531, 0.0986886546, -0.140032902,
                                     0.199669618,  -0.333318127,  0.999999882};
  const Term rise = abs(a.x);
  const Term run = abs(a.y);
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
  return with_sign_of(a.x, select(a.y < 0, pi - quadrant, quadrant));
}

Term other_side(Term x) { return sqrt((1 - x) * (1 + x)); }

// With a negative exponent nothing overflows.
Term tanh(In a) {
  const Term e = exp(-2 * abs(a.x));
  return with_sign_of(a.x, (1 - e) / (1 + e));
}

// A float's exponents span more than one power of two can, so there are three factors.
Term ldexp(In a) {
  const auto step = [](Term e) { return call(Op::sclamp, e, -126, 127); };
  const auto power = [](Term e) { return cast(Op::bitcast, (e + 127) << 23, types::f32); };
  const Term first = step(a.y);
  const Term second = step(a.y - first);
  return a.x * power(step(a.y - first - second)) * power(second) * power(first);
}

Term is_subnormal(Term x) { return abs(x) < 0x1p-126; }
Term normal_bits(Term x) { return bits_of(select(is_subnormal(x), x * 0x1p24, x)); }

Term significand(In a) {
  const Term bits = (normal_bits(a.x) & 0x807fffff) | 0x3f000000;
  return select(a.x == 0, a.x, cast(Op::bitcast, bits, types::f32));
}

Term exponent(In a) {
  const Term field = normal_bits(a.x) >> 23 & 0xff;
  return select(a.x == 0, 0, field - select(is_subnormal(a.x), 126 + 24, like(field, 126)));
}

constexpr double largest_field(uint32_t width, bool is_signed) {
  return (1U << (is_signed ? width - 1 : width)) - 1;
}

template <uint32_t width, bool is_signed> Term pack(In a) {
  const Term scaled =
      call(Op::fclamp, a.x, is_signed ? -1 : 0, 1) * largest_field(width, is_signed);
  const Term fields =
      cast(Op::f2s, call(Op::fround_even, scaled), types::u32) & largest_field(width, false);
  Term word = fields[0];
  for (uint32_t i = 1; i < 32 / width; ++i)
    word = word | fields[i] << i * width;
  return word;
}

template <uint32_t width, bool is_signed> Term unpack(In a) {
  constexpr uint32_t to_top[] = {32 - width, 32 - 2 * width, 8, 0};
  const Term top = a.x << a.x.formula->words(std::span(to_top, 32 / width));
  const Term fields = call(is_signed ? Op::sshr : Op::ushr, top, 32 - width);
  const Term ratio = cast(Op::s2f, fields, types::f32) / largest_field(width, is_signed);
  return is_signed ? call(Op::fmax, ratio, -1) : ratio;
}

// A shift by all 32 bits is undefined, so an empty field is a case of its own.
template <Op shift> Term extract_field(In a) {
  return select(a.z == 0, 0, call(shift, a.x << (32 - a.y - a.z), 32 - a.z));
}

Term insert_field(In a) {
  const Term mask = like(a.w, -1) >> (32 - a.w) << a.z;
  return select(a.w == 0, a.x, (a.x & call(Op::inot, mask)) | (a.y << a.z & mask));
}

Term smod(In a) {
  const Term rest = call(Op::srem, a.x, a.y);
  return select(rest == 0, rest, select(call(Op::ixor, rest, a.y) < 0, rest + a.y, rest));
}

enum class Widths : uint8_t {
  any,
  single, // halves are computed as singles; Vulkan has no such function of doubles
  words,  // it works on the bits of 32-bit operands, in exact steps; other widths stay as they are
};

struct Expansion {
  Op op;
  Widths widths;
  Term (*formula)(In a);
};

using enum Widths;

// A formula may use other functions of the table, but not in a circle.
// clang-format off
constexpr Expansion expansions[] = {
    {Op::fmod,          any, [](In a) { return a.x - a.y * call(Op::floor, a.x / a.y); }},
    {Op::frem,          any, [](In a) { return a.x - a.y * call(Op::ftrunc, a.x / a.y); }},
    {Op::fsign,         any, sign},
    {Op::ceil,          any, [](In a) { return -call(Op::floor, -a.x); }},
    {Op::fround,        any, [](In a) { return call(Op::fround_even, a.x); }},
    {Op::fract,         any, [](In a) { return a.x - call(Op::floor, a.x); }},
    {Op::modf_fraction, any, [](In a) { return with_sign_of(a.x, select(call(Op::is_inf, a.x), 0, a.x - call(Op::ftrunc, a.x))); }},
    {Op::radians,       any, [](In a) { return a.x * (pi / 180); }},
    {Op::degrees,       any, [](In a) { return a.x * (180 / pi); }},
    {Op::step,          any, [](In a) { return select(a.y < a.x, 0, like(a.x, 1)); }},
    {Op::mix,           any, [](In a) { return a.x * (1 - a.z) + a.y * a.z; }},
    {Op::smoothstep,    any, smoothstep},
    {Op::fclamp,        any, clamp<Op::fmin, Op::fmax>},
    {Op::nclamp,        any, clamp<Op::nmin, Op::nmax>},
    {Op::fmid3,         any, middle<Op::fmin, Op::fmax>},

    {Op::length,        any, [](In a) { return sqrt(dot(a.x, a.x)); }},
    {Op::distance,      any, [](In a) { const Term d = a.x - a.y; return sqrt(dot(d, d)); }},
    {Op::normalize,     any, [](In a) { return a.x / sqrt(dot(a.x, a.x)); }},
    {Op::cross,         any, [](In a) { return rotate(a.x, 1) * rotate(a.y, 2) - rotate(a.y, 1) * rotate(a.x, 2); }},
    {Op::reflect,       any, [](In a) { return a.x - 2 * dot(a.y, a.x) * a.y; }},
    {Op::refract,       any, refract},
    {Op::face_forward,  any, [](In a) { return select(dot(a.z, a.y) < 0, a.x, -a.x); }},

    {Op::exp,           single, [](In a) { return call(Op::exp2, a.x * log2e); }},
    {Op::log,           single, [](In a) { return call(Op::log2, a.x) * ln2; }},
    {Op::pow,           single, [](In a) { return select(a.x == 0, 0, call(Op::exp2, a.y * call(Op::log2, a.x))); }},
    {Op::tan,           single, [](In a) { return call(Op::sin, a.x) / call(Op::cos, a.x); }},
    {Op::atan2,         single, atan2},
    {Op::atan,          single, [](In a) { return call(Op::atan2, a.x, 1); }},
    {Op::asin,          single, [](In a) { return call(Op::atan2, a.x, other_side(a.x)); }},
    {Op::acos,          single, [](In a) { return call(Op::atan2, other_side(a.x), a.x); }},
    {Op::sinh,          single, [](In a) { return (exp(a.x) - exp(-a.x)) * 0.5; }},
    {Op::cosh,          single, [](In a) { return (exp(a.x) + exp(-a.x)) * 0.5; }},
    {Op::tanh,          single, tanh},
    {Op::asinh,         single, [](In a) { return with_sign_of(a.x, log(abs(a.x) + sqrt(a.x * a.x + 1))); }},
    {Op::acosh,         single, [](In a) { return log(a.x + sqrt(a.x * a.x - 1)); }},
    {Op::atanh,         single, [](In a) { return log((1 + a.x) / (1 - a.x)) * 0.5; }},

    {Op::iabs,          any, [](In a) { return call(Op::smax, a.x, -a.x); }},
    {Op::isign,         any, [](In a) { return call(Op::sclamp, a.x, -1, 1); }},
    {Op::sclamp,        any, clamp<Op::smin, Op::smax>},
    {Op::uclamp,        any, clamp<Op::umin, Op::umax>},
    {Op::smid3,         any, middle<Op::smin, Op::smax>},
    {Op::umid3,         any, middle<Op::umin, Op::umax>},
    {Op::smod,          any, smod},
    {Op::uadd_carry,    words, [](In a) { return select(call(Op::ult, a.x + a.y, a.x), 1, like(a.x, 0)); }},
    {Op::usub_borrow,   words, [](In a) { return select(call(Op::ult, a.x, a.y), 1, like(a.x, 0)); }},

    {Op::ldexp,             words, ldexp},
    {Op::frexp_significand, words, significand},
    {Op::frexp_exponent,    words, exponent},
    {Op::bitfield_insert,   words, insert_field},
    {Op::bitfield_sextract, words, extract_field<Op::sshr>},
    {Op::bitfield_uextract, words, extract_field<Op::ushr>},
    {Op::pack_snorm4x8,     words, pack<8, true>},
    {Op::pack_unorm4x8,     words, pack<8, false>},
    {Op::pack_snorm2x16,    words, pack<16, true>},
    {Op::pack_unorm2x16,    words, pack<16, false>},
    {Op::unpack_snorm4x8,   words, unpack<8, true>},
    {Op::unpack_unorm4x8,   words, unpack<8, false>},
    {Op::unpack_snorm2x16,  words, unpack<16, true>},
    {Op::unpack_unorm2x16,  words, unpack<16, false>},
};
// clang-format on

bool has_fitting_widths(const Shader &shader, Value v, Widths widths) {
  const auto fits = [&](Value value) {
    const uint32_t width = shader.type(value).width();
    return widths == any || width == 32 || (widths == single && width == 16);
  };
  bool all_fit = fits(v);
  for (const Value operand : shader.operands(v))
    all_fit = all_fit && fits(operand);
  return all_fit;
}

Value expand(Builder &b, Formula &formula, Value v, const Expansion &expansion) {
  const Shader &shader = b.shader();
  formula.start(expansion.widths == words ? attr::exact(true) : float_attrs(shader, v));
  Term terms[4];
  size_t count = 0;
  for (const Value operand : shader.operands(v)) {
    const Term leaf = formula.leaf(operand);
    terms[count++] = expansion.widths == single ? cast(Op::f2f, leaf, types::f32) : leaf;
  }
  const Term result = expansion.formula({terms[0], terms[1], terms[2], terms[3]});
  return b.convert(formula.emit(result), shader.type(v));
}

void expand_all(Shader &shader, std::span<const Op> native, Value &at) {
  Builder b(shader);
  Formula formula(b);
  for (Value v = shader.first(); v; v = shader.next(v)) {
    const Op op = shader.op(v);
    if (!shader.is(v, Trait::alu))
      continue;
    const Expansion *const expansion = std::ranges::find(expansions, op, &Expansion::op);
    if (expansion == std::end(expansions) || std::ranges::count(native, op) != 0 ||
        !has_fitting_widths(shader, v, expansion->widths))
      continue;
    at = v;
    const Value before = shader.previous(v);
    b.before(v);
    shader.replace(v, expand(b, formula, v, *expansion));
    v = before; // what was emitted may need expanding too
  }
}

} // namespace

} // namespace weft::formula

weft::Result<> weft::expand_functions(Shader &shader, std::span<const Op> native) {
  return run_on_entry_point(shader, [&](Value &at) { formula::expand_all(shader, native, at); });
}
