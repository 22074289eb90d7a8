// Computes x * y + z with one rounding, in integers, for a back end with no such instruction.
//
// The product of the significands is exact in two limbs, each as wide as the float, or a word for
// halves. The term with the smaller exponent is shifted to match the other, with a sticky bit for
// what it loses. Their sum is normalized and then rounded as the shader's float controls ask. Where
// a factor is zero, infinite or a NaN, the product is exact as a float, and floats do the work.
#include "lower/alu/lower_alu.h"

#include "lower/formula.h"

namespace weft::alu_lowering {

namespace {

// A number of two limbs, times 2^(exponent - bias), with the point after the fourth highest bit.
struct Term {
  Value high, low, exponent, sign;
};

class FusedMultiplyAdd {
public:
  FusedMultiplyAdd(Builder &b, Type type)
      : b_(b), f_(b), type_(type), limb_(types::u32.with_width(std::max(type.width(), 32U))),
        width_(limb_.width()), fraction_bits_(type.width() == 16   ? 10
                                              : type.width() == 32 ? 23
                                                                   : 52),
        sign_bit_(uint64_t{1} << (type.width() - 1)), hidden_bit_(uint64_t{1} << fraction_bits_),
        infinity_(sign_bit_ - hidden_bit_) {}

  Value build(Value x, Value y, Value z) const {
    const Parts a = take_apart(x), c = take_apart(y), addend = take_apart(z);
    const Value left = f_(Op::shl, {a.significand, width_ - 1 - fraction_bits_});
    const Value right = f_(Op::shl, {c.significand, width_ - 3 - fraction_bits_});
    const Term product = {
        f_(Op::umul_high, {left, right}), f_(Op::imul, {left, right}),
        f_(Op::isub, {f_(Op::iadd, {a.exponent, c.exponent}), largest_field() / 2}),
        f_(Op::ixor, {a.sign, c.sign})};
    const Term other = {f_(Op::shl, {addend.significand, width_ - 4 - fraction_bits_}), zero(),
                        pick(f_(Op::ieq, {addend.size, 0}), product.exponent, addend.exponent),
                        addend.sign};
    const Value sum = f_.as(type_, f_.convert(Op::u2u, rounded(add(product, other)), bits_type()));

    const auto is_ordinary = [&](const Parts &it) {
      return f_(Op::ult, {f_(Op::isub, {it.size, 1}), infinity_ - 1});
    };
    const Attrs exact = attr::exact(true);
    const Value in_floats = b_.alu(Op::fadd, {b_.alu(Op::fmul, {x, y}, exact), z}, exact);
    const Value with_product = pick(f_(Op::ult, {addend.size, infinity_}), sum, z);
    return pick(f_(Op::band, {is_ordinary(a), is_ordinary(c)}), with_product, in_floats);
  }

private:
  // The significand is normalized, so a denormal's exponent is 0 or less.
  struct Parts {
    Value size, sign, significand, exponent;
  };

  Type bits_type() const { return types::u32.with_width(type_.width()); }
  uint64_t largest_field() const { return infinity_ >> fraction_bits_; }
  bool has_mode(Mode mode) const { return b_.shader().has_float_control(mode, type_.width()); }
  Value zero() const { return b_.integer(limb_, 0); }
  Value pick(Value condition, Value x, Value y) const { return f_(Op::select, {condition, x, y}); }
  Value one_if(Value condition) const { return f_(Op::select, {condition, 1, zero()}); }
  Value highest_bit(Value limb) const {
    return b_.emit(Op::find_umsb, types::u32, {f_(Op::ior, {limb, 1})});
  }

  Parts take_apart(Value x) const {
    const Value bits = f_.convert(Op::u2u, f_.as(bits_type(), x), limb_);
    const Value size = f_(Op::iand, {bits, sign_bit_ - 1});
    const Value whole =
        f_(Op::umin, {size, f_(Op::ior, {f_(Op::iand, {bits, hidden_bit_ - 1}), hidden_bit_})});
    const Value shift = f_(Op::isub, {fraction_bits_, highest_bit(whole)});
    const Value field = f_.convert(Op::u2u, f_(Op::ushr, {size, fraction_bits_}), types::u32);
    return {size, f_(Op::iand, {bits, sign_bit_}), f_(Op::shl, {whole, shift}),
            f_(Op::isub, {f_(Op::smax, {field, 1}), shift})};
  }

  Term pick(Value condition, const Term &x, const Term &y) const {
    return {pick(condition, x.high, y.high), pick(condition, x.low, y.low),
            pick(condition, x.exponent, y.exponent), pick(condition, x.sign, y.sign)};
  }

  // The bits of `limb` that a shift by `count` in the other direction would move out of it.
  Value spilled(Op shift, Value limb, Value count) const {
    return f_(shift, {f_(shift, {limb, 1}), f_(Op::isub, {width_ - 1, count})});
  }

  Term shifted_right(Term t, Value count) const {
    const Value is_far = f_(Op::slt, {width_ - 1, count});
    const Value n = f_(Op::iand, {count, width_ - 1});
    const Value high = f_(Op::select, {is_far, 0, t.high});
    const Value low = pick(is_far, t.high, t.low);
    const Value lost = f_(Op::ior, {f_(Op::select, {is_far, t.low, 0}), spilled(Op::shl, low, n)});
    t.high = f_(Op::ushr, {high, n});
    t.low = f_(Op::ior, {f_(Op::ior, {f_(Op::ushr, {low, n}), spilled(Op::shl, high, n)}),
                         one_if(f_(Op::ine, {lost, 0}))});
    return t;
  }

  // The two's complement of the limbs, with the other sign.
  Term negated(const Term &t) const {
    return {f_(Op::isub, {f_(Op::ineg, {t.high}), one_if(f_(Op::ine, {t.low, 0}))}),
            f_(Op::ineg, {t.low}), t.exponent, f_(Op::ixor, {t.sign, sign_bit_})};
  }

  Term add(const Term &x, const Term &y) const {
    const Value is_swapped = f_(Op::slt, {x.exponent, y.exponent});
    const Term large = pick(is_swapped, y, x);
    Term small = pick(is_swapped, x, y);
    small = shifted_right(
        small, f_(Op::smin, {f_(Op::isub, {large.exponent, small.exponent}), 2 * width_ - 1}));
    const Value subtracts = f_(Op::ine, {large.sign, small.sign});
    small = pick(subtracts, negated(small), small);
    const Term sum = {f_(Op::iadd, {f_(Op::iadd, {large.high, small.high}),
                                    f_(Op::uadd_carry, {large.low, small.low})}),
                      f_(Op::iadd, {large.low, small.low}), large.exponent, large.sign};
    const Value is_negative = f_(Op::slt, {sum.high, 0});
    return pick(is_negative, negated(sum), sum);
  }

  // The bits of the float. Terms that cancel give +0.
  Value rounded(const Term &sum) const {
    const Value is_small = f_(Op::ieq, {sum.high, 0});
    const Term t =
        pick(is_small, {sum.low, zero(), f_(Op::isub, {sum.exponent, width_}), sum.sign}, sum);
    const Value n = f_(Op::isub, {width_ - 1, highest_bit(t.high)});
    const Value top = f_(Op::ior, {f_(Op::shl, {t.high, n}), spilled(Op::ushr, t.low, n)});
    const Value exponent = f_(Op::isub, {f_(Op::iadd, {t.exponent, 3}), n});

    // Two bits of room let the rounding carry, and keep a number that is far too small below a
    // half.
    const Value lost = f_(Op::ior, {f_(Op::shl, {t.low, n}), f_(Op::iand, {top, 3})});
    Value bits = f_(Op::ior, {f_(Op::ushr, {top, 2}), one_if(f_(Op::ine, {lost, 0}))});
    const Value missing = f_(Op::smax, {f_(Op::isub, {1, exponent}), 0});
    const Value dropped =
        f_(Op::smin, {f_(Op::iadd, {missing, width_ - 3 - fraction_bits_}), width_ - 1});
    const bool truncates = has_mode(Mode::rounding_rtz);
    if (!truncates) {
      const Value half = f_(Op::shl, {b_.integer(limb_, 1), f_(Op::isub, {dropped, 1})});
      const Value is_odd = f_(Op::iand, {f_(Op::ushr, {bits, dropped}), 1});
      bits = f_(Op::iadd, {bits, f_(Op::iadd, {f_(Op::isub, {half, 1}), is_odd})});
    }
    // The significand's hidden bit adds the last 1 to the exponent.
    const Value field = f_(Op::isub, {f_(Op::sclamp, {exponent, 1, largest_field()}), 1});
    Value size = f_(Op::iadd, {f_(Op::shl, {f_.convert(Op::u2u, field, limb_), fraction_bits_}),
                               f_(Op::ushr, {bits, dropped})});
    size = f_(Op::umin, {size, truncates ? infinity_ - 1 : infinity_});
    if (has_mode(Mode::denorm_flush_to_zero))
      size = f_(Op::select, {f_(Op::ult, {size, hidden_bit_}), 0, size});
    return f_(Op::select, {f_(Op::ieq, {t.high, 0}), 0, f_(Op::ior, {size, t.sign})});
  }

  Builder &b_;
  Formula f_;
  Type type_;
  Type limb_;
  uint32_t width_; // of a limb
  uint32_t fraction_bits_;
  uint64_t sign_bit_;
  uint64_t hidden_bit_;
  uint64_t infinity_;
};

} // namespace

Value lower_fused_multiply_add(Builder &b, Value v) {
  const Operands operands = b.shader().operands(v);
  const Type type = b.shader().type(v);
  if (!type.is(Kind::float_))
    return {};
  return FusedMultiplyAdd(b, type).build(operands[0], operands[1], operands[2]);
}

} // namespace weft::alu_lowering
