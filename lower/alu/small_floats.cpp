// Converts between singles and the floats of 8 and 16 bits, with integer arithmetic.
//
// Both directions move the exponent and the fraction to their new places and change the bias.
// Numbers that are denormal in the small format, infinities and NaNs are cases of their own. Any
// other conversion of a small float goes through a single.
#include "lower/alu/lower_alu.h"

#include "lower/formula.h"

#include <weft/numbers.h>

#include <cmath>

namespace weft::alu_lowering {

namespace {

constexpr uint32_t single_fraction_bits = 23;
constexpr uint32_t single_bias = 127;
constexpr uint32_t single_infinity = 0x7f800000;

struct SmallFormat {
  explicit SmallFormat(Type type)
      : width(type.width()), fraction_bits(type.is(Kind::float_)   ? 10
                                           : type.is(Kind::bfloat) ? 7
                                           : type.is(Kind::e4m3)   ? 3
                                                                   : 2),
        has_infinity(!type.is(Kind::e4m3)) {}

  uint32_t width;
  uint32_t fraction_bits;
  bool has_infinity; // without it, the largest code is the one NaN

  uint32_t sign() const { return 1U << (width - 1); }
  uint32_t nan() const { return sign() - 1; }
  uint32_t least_normal() const { return 1U << fraction_bits; }
  // The code after that of the largest finite number.
  uint32_t overflow() const { return has_infinity ? sign() - least_normal() : nan(); }
  uint32_t bias() const { return (1U << (width - fraction_bits - 2)) - 1; }
  uint32_t dropped_bits() const { return single_fraction_bits - fraction_bits; }
  // What the change of bias adds to the bits of a single.
  uint32_t rebias() const { return (single_bias - bias()) << single_fraction_bits; }
};

Value to_single(Builder &b, Value small) {
  const Formula f(b);
  const SmallFormat format(b.shader().type(small));
  const Value bits =
      f.convert(Op::u2u, f.as(types::u32.with_width(format.width), small), types::u32);
  const Value at_top = f(Op::shl, {bits, 32 - format.width});
  if (format.rebias() == 0)
    return f.as(types::f32, at_top);

  const Value magnitude = f(Op::iand, {bits, format.sign() - 1});
  const Value moved = f(Op::shl, {magnitude, format.dropped_bits()});
  const Value normal = f(Op::iadd, {moved, format.rebias()});
  const Value special = f(Op::ior, {moved, single_infinity});
  const int least_exponent = 1 - static_cast<int>(format.bias() + format.fraction_bits);
  const Value denormal = b.alu(Op::fmul,
                               {f.convert(Op::s2f, magnitude, types::f32),
                                b.real(types::f32, std::ldexp(1.0, least_exponent))},
                               attr::exact(true));
  const Value finite = f(Op::select, {f(Op::slt, {magnitude, format.least_normal()}),
                                      f.as(types::u32, denormal), normal});
  const Value size = f(Op::select, {f(Op::slt, {magnitude, format.overflow()}), finite, special});
  return f.as(types::f32, f(Op::ior, {size, f(Op::iand, {at_top, 0x80000000})}));
}

// A magnitude in fixed point: the small format's code, and `shift` more bits below it.
struct Unrounded {
  Value bits;
  Value shift;
};

Unrounded unrounded_code(const Formula &f, Builder &b, const SmallFormat &format, Value magnitude) {
  if (format.rebias() == 0)
    return {magnitude, b.u32(format.dropped_bits())};
  // A denormal's code is the significand, with one more bit dropped for each missing exponent.
  constexpr uint32_t hidden_bit = 1U << single_fraction_bits;
  const Value significand =
      f(Op::smin, {magnitude, f(Op::ior, {f(Op::iand, {magnitude, hidden_bit - 1}), hidden_bit})});
  const Value missing = f(
      Op::isub, {single_bias - format.bias() + 1, f(Op::ushr, {magnitude, single_fraction_bits})});
  const Value is_denormal = f(Op::slt, {0, missing});
  const Value shift = f(Op::smin, {f(Op::iadd, {missing, format.dropped_bits()}), 30});
  return {f(Op::select, {is_denormal, significand, f(Op::isub, {magnitude, format.rebias()})}),
          f(Op::select, {is_denormal, shift, format.dropped_bits()})};
}

Value from_single(Builder &b, Value single, Type type, Attrs attrs) {
  const Formula f(b);
  const SmallFormat format(type);
  const auto has_mode = [&](Mode mode) {
    return type == types::f16 && b.shader().has_float_control(mode, 16);
  };
  Rounding rounding = attrs.get(attr::rounding);
  if (rounding == Rounding::none)
    rounding = has_mode(Mode::rounding_rtz) ? Rounding::rtz : Rounding::rte;

  const Value bits = f.as(types::u32, single);
  const Value magnitude = f(Op::iand, {bits, 0x7fffffff});
  const Unrounded code = unrounded_code(f, b, format, magnitude);
  const Value dropped = f(Op::isub, {f(Op::shl, {1, code.shift}), 1});
  const uint32_t overflow = format.overflow() - (attrs.get(attr::saturate) ? 1 : 0);
  Value increment;
  Value limit = b.u32(overflow);
  if (rounding == Rounding::rte) {
    const Value is_odd = f(Op::iand, {f(Op::ushr, {code.bits, code.shift}), 1});
    increment = f(Op::iadd, {f(Op::ushr, {dropped, 1}), is_odd});
  } else {
    // A finite number that is rounded towards zero never overflows.
    const Value grows = rounding == Rounding::rtz   ? b.boolean(false)
                        : rounding == Rounding::rtn ? f(Op::slt, {bits, 0})
                                                    : f(Op::slt, {-1, bits});
    increment = f(Op::select, {grows, dropped, 0});
    const Value may_overflow = f(Op::bor, {grows, f(Op::ieq, {magnitude, single_infinity})});
    limit = f(Op::select, {may_overflow, limit, format.overflow() - 1});
  }
  Value size = f(Op::smin, {f(Op::ushr, {f(Op::iadd, {code.bits, increment}), code.shift}), limit});
  if (has_mode(Mode::denorm_flush_to_zero))
    size = f(Op::select, {f(Op::slt, {size, format.least_normal()}), 0, size});
  size = f(Op::select, {f(Op::slt, {single_infinity, magnitude}), format.nan(), size});
  const Value sign = f(Op::iand, {f(Op::ushr, {bits, 32 - format.width}), format.sign()});
  return f.as(type,
              f.convert(Op::u2u, f(Op::ior, {size, sign}), types::u32.with_width(format.width)));
}

// The single next to a double towards zero, with its last bit set if the two differ. Rounding that
// to a smaller format gives what rounding the double would.
Value round_to_odd(Builder &b, Value wide) {
  const Formula f(b);
  const Attrs exact = attr::exact(true);
  const Value single = b.emit(Op::f2f, types::f32, {wide}, exact);
  const Value wanted = b.alu(Op::fabs, {wide}, exact);
  const Value got = b.alu(Op::fabs, {b.emit(Op::f2f, types::f64, {single}, exact)}, exact);
  const Value is_past = b.alu(Op::flt, {wanted, got}, exact);
  const Value is_short = b.alu(Op::flt, {got, wanted}, exact);
  const Value bits = f.as(types::u32, single);
  const Value odd = f(Op::ior, {f(Op::select, {is_past, f(Op::isub, {bits, 1}), bits}), 1});
  return f.as(types::f32, f(Op::select, {f(Op::bor, {is_past, is_short}), odd, bits}));
}

} // namespace

Value lower_small_float_conversion(Builder &b, Value v) {
  const Shader &shader = b.shader();
  const Value from = shader.operand(v, 0);
  const Type source = shader.type(from);
  const Type type = shader.type(v);
  const Attrs attrs = shader.attrs(v);
  if (source == type)
    return from;
  if (!is_narrow(source) && !is_narrow(type))
    return {};
  if (type == types::f32)
    return to_single(b, from);
  if (source == types::f32)
    return from_single(b, from, type, attrs);
  const Value single = source == types::f64
                           ? round_to_odd(b, from)
                           : b.emit(Op::f2f, types::f32, {from}, attr::exact(true));
  return b.emit(Op::f2f, type, {single}, attrs);
}

} // namespace weft::alu_lowering
