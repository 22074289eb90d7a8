// The ALU ops on integers and booleans. Arithmetic is done in 128 bits, where nothing overflows.
#include "ir/fold/alu_parts.h"

#include "support/int128.h"

#include <algorithm>
#include <bit>

namespace weft::alu {

namespace {

using Wide = Int128;

uint64_t low(Wide number) { return number.low(); }
uint64_t truth(bool holds) { return holds ? 1 : 0; }

Wide saturate(Wide number, uint32_t width, bool is_signed) {
  const Wide highest = width_mask(width) >> (is_signed ? 1 : 0);
  return std::clamp(number, is_signed ? -highest - 1 : 0, highest);
}

uint64_t wrap(Call &call, Wide as_signed, Wide as_unsigned) {
  const uint32_t width = call.type.width();
  if (call.attrs.get(attr::no_signed_wrap))
    call.require(as_signed == saturate(as_signed, width, true));
  if (call.attrs.get(attr::no_unsigned_wrap))
    call.require(as_unsigned == saturate(as_unsigned, width, false));
  return low(as_signed);
}

uint64_t divide_signed(Call &call, int64_t x, int64_t y) {
  if (!call.require(y != 0))
    return 0;
  // Only a division by -1 can overflow, and the host's would trap.
  const Wide quotient = y == -1 ? -Wide{x} : x / y;
  const int64_t rest = y == -1 ? 0 : x % y;
  call.require(quotient == saturate(quotient, call.type.width(), true));
  if (call.op == Op::sdiv)
    return low(quotient);
  return low(call.op == Op::smod && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest);
}

uint64_t bit_field(Call &call, uint32_t i) {
  const bool inserts = call.op == Op::bitfield_insert;
  const uint64_t base = call.bits(0, i);
  const uint64_t offset = call.bits(inserts ? 2 : 1, 0);
  const uint64_t count = call.bits(inserts ? 3 : 2, 0);
  if (!call.require(Wide{offset} + count <= call.type.width()) || count == 0)
    return inserts ? base : 0;
  const uint64_t mask = width_mask(static_cast<uint32_t>(count));
  if (inserts)
    return (base & ~(mask << offset)) | (call.bits(1, i) & mask) << offset;
  if (call.op == Op::bitfield_uextract)
    return base >> offset & mask;
  return low(sign_extend(base >> offset, static_cast<uint32_t>(count)));
}

uint64_t reversed(uint64_t bits, uint32_t width) {
  uint64_t result = 0;
  for (uint32_t bit = 0; bit < width; ++bit)
    result = result << 1 | (bits >> bit & 1);
  return result;
}

Wide bounded(Call &call, Wide x, Wide lowest, Wide highest) {
  call.require(lowest <= highest);
  return std::min(std::max(x, lowest), highest);
}

Wide middle(Wide x, Wide y, Wide z) { return std::clamp(z, std::min(x, y), std::max(x, y)); }

} // namespace

uint64_t integer_component(Call &call, uint32_t i) {
  const uint32_t width = call.operands[0].type.width();
  const uint64_t a = call.bits(0, i); // unsigned
  const uint64_t b = call.bits(1, i);
  const Wide x = call.signed_bits(0, i); // signed
  const Wide y = call.signed_bits(1, i);
  const auto shift = [&] { return static_cast<uint32_t>(call.require(b < width) ? b : b % width); };
  const auto power = [&] { return uint64_t{1} << shift(); };
  const auto highest_bit = [](uint64_t bits) { return low(63 - std::countl_zero(bits)); };

  // clang-format off
  switch (call.op) {
  case Op::iadd:                 return wrap(call, x + y, Wide{a} + b);
  case Op::isub:                 return wrap(call, x - y, Wide{a} - b);
  case Op::imul:                 return wrap(call, x * y, Wide{a} * b);
  case Op::ineg:                 return wrap(call, -x, 0);
  case Op::sdiv: case Op::srem: case Op::smod:
    return divide_signed(call, call.signed_bits(0, i), call.signed_bits(1, i));
  case Op::udiv:                 return call.require(b != 0) ? a / b : 0;
  case Op::umod:                 return call.require(b != 0) ? a % b : 0;
  case Op::iand: case Op::band:  return a & b;
  case Op::ior: case Op::bor:    return a | b;
  case Op::ixor:                 return a ^ b;
  case Op::inot: case Op::bnot:  return ~a;
  case Op::shl:                  return wrap(call, x * power(), Wide{a} * power());
  case Op::sshr:                 return low(x >> shift());
  case Op::ushr:                 return a >> shift();

  case Op::ieq: case Op::beq:    return truth(a == b);
  case Op::ine: case Op::bne:    return truth(a != b);
  case Op::slt:                  return truth(x < y);
  case Op::sle:                  return truth(x <= y);
  case Op::ult:                  return truth(a < b);
  case Op::ule:                  return truth(a <= b);

  case Op::s2f:                  return integer_to_float(call, low(x < 0 ? -x : x), x < 0);
  case Op::u2f:                  return integer_to_float(call, a, false);
  case Op::s2s:                  return low(x);
  case Op::u2u:                  return a;

  case Op::iabs:                 return low(x < 0 ? -x : x);
  case Op::isign:                return low(std::clamp<Wide>(x, -1, 1));
  case Op::smin:                 return low(std::min(x, y));
  case Op::smax:                 return low(std::max(x, y));
  case Op::umin:                 return std::min(a, b);
  case Op::umax:                 return std::max(a, b);
  case Op::sclamp:               return low(bounded(call, x, y, call.signed_bits(2, i)));
  case Op::uclamp:               return low(bounded(call, a, b, call.bits(2, i)));
  case Op::smid3:                return low(middle(x, y, call.signed_bits(2, i)));
  case Op::umid3:                return low(middle(a, b, call.bits(2, i)));

  case Op::bit_count:            return low(std::popcount(a));
  case Op::find_lsb:             return low(a == 0 ? -1 : std::countr_zero(a));
  case Op::find_smsb:            return highest_bit(x < 0 ? ~low(x) : low(x));
  case Op::find_umsb:            return highest_bit(a);
  case Op::bit_reverse:          return reversed(a, width);
  case Op::count_leading_zeros:  return width - 1 - highest_bit(a);
  case Op::count_trailing_zeros: return a == 0 ? width : low(std::countr_zero(a));
  case Op::bitfield_insert: case Op::bitfield_sextract:
  case Op::bitfield_uextract:    return bit_field(call, i);

  case Op::uadd_carry:           return low((Wide{a} + b) >> width);
  case Op::usub_borrow:          return truth(a < b);
  case Op::smul_high:            return low((x * y) >> width);
  case Op::umul_high:            return low((Wide{a} * b) >> width);
  case Op::sadd_sat:             return low(saturate(x + y, width, true));
  case Op::uadd_sat:             return low(saturate(Wide{a} + b, width, false));
  case Op::ssub_sat:             return low(saturate(x - y, width, true));
  case Op::usub_sat:             return a < b ? 0 : a - b;
  case Op::sabs_diff:            return low(x < y ? y - x : x - y);
  case Op::uabs_diff:            return a < b ? b - a : a - b;
  case Op::saverage:             return low((x + y) >> 1);
  case Op::uaverage:             return low((Wide{a} + b) >> 1);
  case Op::saverage_rounded:     return low((x + y + 1) >> 1);
  case Op::uaverage_rounded:     return low((Wide{a} + b + 1) >> 1);
  case Op::smul_32x16:           return low(x * sign_extend(b, 16));
  case Op::umul_32x16:           return a * (b & 0xffff);
  default:                       return truth(call.require(false));
  }
  // clang-format on
}

uint64_t integer_dot(Call &call) {
  const bool packed = call.operands[0].type.is_scalar();
  const bool is_signed = call.op != Op::udot;
  const bool accumulates = call.operands.size() == 3;
  const uint32_t width = call.type.width();
  const auto factor = [&](size_t operand, uint32_t i, bool extend) -> Wide {
    const uint64_t bits = packed ? call.bits(operand, 0) >> 8 * i & 0xff : call.bits(operand, i);
    return extend ? Wide{sign_extend(bits, packed ? 8 : call.operands[0].type.width())} : bits;
  };
  Wide sum = 0;
  bool overflows = false;
  for (uint32_t i = 0; i < (packed ? 4 : call.operands[0].type.components()); ++i) {
    sum = sum + factor(0, i, is_signed) * factor(1, i, call.op == Op::sdot);
    overflows |= sum != saturate(sum, width, is_signed);
  }
  // Only the last addition saturates: an overflow before it leaves the result undefined.
  if (!accumulates || !call.require(!overflows))
    return low(sum);
  const Wide start = is_signed ? Wide{call.signed_bits(2, 0)} : call.bits(2, 0);
  return low(saturate(sum + start, width, is_signed));
}

} // namespace weft::alu
