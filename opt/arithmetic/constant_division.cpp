// Divides by a constant d through a multiplication by m = ceil(2^p / d).
//
//   n / 3    ->    umul_high(n, 0xaaaaaaab) >> 1
//
// The method is that of Granlund and Montgomery, "Division by Invariant Integers using
// Multiplication". With e = m * d - 2^p, the product n * m / 2^p exceeds n / d by n * e / (d *
// 2^p). So it has the same integer part as long as n * e < 2^p. The least p that meets this for the
// largest n is taken, and a dividend with a small range therefore needs no shift, or no high
// product.
#include "opt/arithmetic/constant_division.h"

#include <weft/numbers.h>

namespace weft::opt {

namespace {

// ceil(2^power / divisor), for a divisor that is no power of two.
struct Multiplier {
  uint32_t power;
  uint64_t low;  // its low `width` bits
  bool has_more; // it has one bit more than that
};

// The least that serves every dividend below 2^bits, with at least this power.
Multiplier find_multiplier(uint64_t divisor, uint32_t bits, uint32_t least_power, uint32_t width) {
  uint64_t quotient = 0; // of 2^power, by long division
  uint64_t remainder = 1;
  for (uint32_t power = 1;; ++power) {
    const bool overflows = quotient >> (width - 1) != 0;
    const bool has_digit = remainder >= divisor - remainder;
    quotient = (quotient << 1 | (has_digit ? 1 : 0)) & width_mask(width);
    remainder = has_digit ? remainder - (divisor - remainder) : remainder * 2;
    const uint64_t excess = divisor - remainder;
    if (power >= least_power && power >= bits &&
        static_cast<uint32_t>(std::bit_width(excess - 1)) <= power - bits)
      return {power, quotient + 1, overflows};
  }
}

class Divider {
public:
  Divider(RewriteWalk &walk, Type type) : walk_(walk), type_(type), width_(type.width()) {}

  Value unsigned_quotient(Value n, uint64_t largest, uint64_t d) {
    if (largest < d)
      return number(0);
    if (std::has_single_bit(d))
      return op(Op::ushr, n, std::countr_zero(d));
    const auto bits = static_cast<uint32_t>(std::bit_width(largest));
    if (const Multiplier m = find_multiplier(d, bits, 0, width_);
        !walk_.ops().has(Op::umul_high, type_) && m.power < width_ &&
        m.low <= width_mask(width_) / largest)
      return op(Op::ushr, op(Op::imul, n, m.low), m.power);
    const Multiplier m = find_multiplier(d, bits, width_, width_);
    const Value high = op(Op::umul_high, n, m.low);
    if (!m.has_more)
      return op(Op::ushr, high, m.power - width_);
    // The missing bit adds n to the high product. This takes half of that sum without overflow.
    const Value half = op(Op::iadd, op(Op::ushr, op(Op::isub, n, high), 1), high);
    return op(Op::ushr, half, m.power - width_ - 1);
  }

  // A shift rounds down, and the quotient is rounded towards zero.
  Value signed_quotient(Value n, int64_t d) {
    const uint64_t size = d < 0 ? -static_cast<uint64_t>(d) : d;
    Value quotient = n;
    if (size != 1 && std::has_single_bit(size)) {
      const int shift = std::countr_zero(size);
      const Value bias = op(Op::ushr, shift == 1 ? n : op(Op::sshr, n, width_ - 1), width_ - shift);
      quotient = op(Op::sshr, op(Op::iadd, n, bias), shift);
    } else if (size != 1) {
      const Multiplier m = find_multiplier(size, width_ - 1, width_, width_);
      Value high = op(Op::smul_high, n, m.low);
      if (sign_extend(m.low, width_) < 0)
        high = op(Op::iadd, high, n);
      high = op(Op::sshr, high, m.power - width_);
      quotient = op(Op::iadd, high, op(Op::ushr, n, width_ - 1));
    }
    return d < 0 ? op(Op::isub, number(0), quotient) : op(Op::iadd, quotient, 0);
  }

  Value remainder(Value n, Value quotient, uint64_t d) {
    return op(Op::isub, n, op(Op::imul, quotient, d));
  }

  // The result has the sign of the divisor.
  Value modulo(Value n, int64_t d) {
    if (d > 0 && std::has_single_bit(static_cast<uint64_t>(d)))
      return op(Op::iand, n, d - 1);
    const Value rest = remainder(n, signed_quotient(n, d), d);
    const Value has_other_sign = d > 0 ? walk_.emit(Op::slt, types::boolean, {rest, number(0)})
                                       : walk_.emit(Op::slt, types::boolean, {number(0), rest});
    return walk_.builder().select(has_other_sign, op(Op::iadd, rest, d), rest);
  }

private:
  Value number(uint64_t bits) { return walk_.builder().integer(type_, static_cast<int64_t>(bits)); }
  Value op(Op which, Value a, Value b) { return walk_.emit(which, type_, {a, b}); }
  Value op(Op which, Value a, uint64_t bits) { return op(which, a, number(bits)); }

  RewriteWalk &walk_;
  Type type_;
  uint32_t width_;
};

} // namespace

Value divide_by_constant(RewriteWalk &walk, Value v, const Ranges &ranges) {
  const Shader &shader = walk.builder().shader();
  const Op op = shader.op(v);
  const Type type = shader.type(v);
  const Value n = shader.operand(v, 0);
  const uint64_t d = shader.constant_bits(shader.operand(v, 1)).value_or(0);
  if (d == 0)
    return {};
  const Range range = ranges[n];
  const int64_t signed_d = sign_extend(d, type.width());
  Divider divider(walk, type);
  const bool is_unsigned = op == Op::udiv || op == Op::umod || (range.min >= 0 && signed_d > 0);
  if (!is_unsigned && op == Op::smod)
    return divider.modulo(n, signed_d);
  const Value quotient = is_unsigned ? divider.unsigned_quotient(n, range.unsigned_max, d)
                                     : divider.signed_quotient(n, signed_d);
  return op == Op::udiv || op == Op::sdiv ? quotient : divider.remainder(n, quotient, d);
}

} // namespace weft::opt
