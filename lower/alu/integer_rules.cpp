// Integer ops in terms of simpler ones, each exact for all operands.
//
//   umin i, j    ->    ult(j, i) ? j : i
//
// They come down to sums, products, bitwise logic, shifts, `ieq`, `slt` and `select` on words.
#include "lower/alu/lower_alu.h"
#include "lower/alu/terms.h"

#include <weft/numbers.h>

namespace weft {

namespace pattern {
namespace {

uint64_t width(const Match &match) { return match.type().width(); }
uint64_t last_bit(const Match &match) { return match.type().width() - 1; }
uint64_t half_width(const Match &match) { return match.type().width() / 2; }
uint64_t low_half(const Match &match) { return width_mask(match.type().width() / 2); }

// All ones if `i` is negative, and else zero.
constexpr Term sign_mask(Term i) { return sshr(i, computed(last_bit, i)); }
constexpr Term negated_if(Term mask, Term i) { return (i ^ mask) - mask; }
constexpr Term magnitude(Term i) { return negated_if(sign_mask(i), i); }

struct Division {
  Term quotient, remainder;
};

// Long division in digits of 19 bits, each estimated with singles. The conversions, the reciprocal
// and the products are together off by less than 2^-20 at Vulkan's precision, in any rounding mode.
// The reciprocal is made smaller by that much, so no estimate is too large and the remainder never
// wraps. After the last digit the quotient is at most 1 short.
constexpr Division divide(Term n, Term d, uint32_t bits) {
  const Term reciprocal = call(Op::frcp, cast(Op::u2f, d, types::f32)) * (1 - 0x1p-20);
  const auto digit_of = [&](Term rest) {
    return cast(Op::f2u, cast(Op::u2f, rest, types::f32) * reciprocal, n);
  };
  Term quotient = digit_of(n);
  Term remainder = n - quotient * d;
  for (uint32_t known = 19; known < bits; known += 19) {
    const Term digit = digit_of(remainder);
    quotient = quotient + digit;
    remainder = remainder - digit * d;
  }
  const Term is_done = ult(remainder, d);
  return {select(is_done, quotient, quotient + 1), select(is_done, remainder, remainder - d)};
}

// From the four products of the halves. Neither sum of a product and a half can wrap.
constexpr Term high_product(Term i, Term j) {
  const Term half = computed(half_width, i), mask = computed(low_half, i);
  const Term i_low = i & mask, i_high = i >> half, j_low = j & mask, j_high = j >> half;
  const Term first = i_high * j_low + (i_low * j_low >> half);
  const Term second = i_low * j_high + (first & mask);
  return i_high * j_high + (first >> half) + (second >> half);
}

// `result`, unless the sign of `overflow` says that it passed the end that `i` lies towards.
constexpr Term saturated(Term result, Term overflow, Term i) {
  return select(overflow < 0, sign_mask(i) ^ (computed(sign_bit, i) - like(i, 1)), result);
}

// Sums of 2, 4 and 8 bits; the product then adds the bytes.
constexpr Term population(Term i) {
  const Term pairs = i - (i >> 1 & 0x55555555);
  const Term nibbles = (pairs & 0x33333333) + (pairs >> 2 & 0x33333333);
  return ((nibbles + (nibbles >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

// The exponent of the number as a float. With the second bit cleared, rounding cannot raise it.
constexpr Term highest_bit(Term i) {
  const Term exponent = bits_of(cast(Op::u2f, i & ~(i >> 1), types::f32)) >> 23;
  return call(Op::smax, exponent - 127, -1);
}

// Exchanges neighbouring groups of 1, 2, 4, 8 and 16 bits.
constexpr Term reversed(Term i) {
  for (uint32_t size = 1; size < 16; size *= 2) {
    const uint32_t mask = UINT32_MAX / ((1U << size) + 1);
    i = (i >> size & mask) | (i & mask) << size;
  }
  return i >> 16 | i << 16;
}

// NOLINTBEGIN(misc-redundant-expression)
// clang-format off
constexpr void write_basic_rules(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer();
  const Term p = rules.boolean(), q = rules.boolean();
  const Term sign = computed(sign_bit, i);
  const auto lower = [&](Term op, Term formula) { rules.add(op, formula).exact_steps(); };

  lower(-i,                     0 - i);
  lower(~i,                     i ^ -1);
  lower(i != j,                 !(i == j));
  lower(i <= j,                 !(j < i));
  lower(call(Op::ule, i, j),    !ult(j, i));
  lower(ult(i, j),              (i ^ sign) < (j ^ sign));
  lower(p != q,                 (p || q) && !(p && q));
  lower(p == q,                 !(p != q));
  lower(call(Op::smin, i, j),   select(j < i, j, i));
  lower(call(Op::smax, i, j),   select(i < j, j, i));
  lower(call(Op::umin, i, j),   select(ult(j, i), j, i));
  lower(call(Op::umax, i, j),   select(ult(i, j), j, i));

  const Term sum = i + j, difference = i - j;
  lower(call(Op::uadd_sat, i, j),         select(ult(sum, i), -1, sum));
  lower(call(Op::usub_sat, i, j),         select(ult(i, j), 0, difference));
  lower(call(Op::sadd_sat, i, j),         saturated(sum, (sum ^ i) & (sum ^ j), i));
  lower(call(Op::ssub_sat, i, j),         saturated(difference, (i ^ j) & (i ^ difference), i));
  lower(call(Op::sabs_diff, i, j),        select(i < j, j - i, difference));
  lower(call(Op::uabs_diff, i, j),        select(ult(i, j), j - i, difference));
  lower(call(Op::saverage, i, j),         (i & j) + sshr(i ^ j, 1));
  lower(call(Op::uaverage, i, j),         (i & j) + ((i ^ j) >> 1));
  lower(call(Op::saverage_rounded, i, j), (i | j) - sshr(i ^ j, 1));
  lower(call(Op::uaverage_rounded, i, j), (i | j) - ((i ^ j) >> 1));
}

constexpr void write_product_rules(RuleWriter &rules) {
  const Term i = rules.integer({.widths = 32 | 64}), j = rules.integer({.widths = 32 | 64});
  const auto lower = [&](Term op, Term formula) -> RuleWriter & { return rules.add(op, formula).exact_steps(); };

  lower(call(Op::umul_high, i, j),  high_product(i, j));
  lower(call(Op::smul_high, i, j),  call(Op::umul_high, i, j) - (sign_mask(i) & j) - (sign_mask(j) & i));
  lower(call(Op::umul_32x16, i, j), i * (j & 0xffff));
  lower(call(Op::smul_32x16, i, j), i * sshr(j << 16, 16));

  lower(call(Op::umod, i, j), i - call(Op::udiv, i, j) * j).when(is_native<Op::udiv>);
  lower(call(Op::srem, i, j), i - call(Op::sdiv, i, j) * j).when(is_native<Op::sdiv>);
  lower(call(Op::sdiv, i, j), negated_if(sign_mask(i ^ j), call(Op::udiv, magnitude(i), magnitude(j))));
  lower(call(Op::srem, i, j), negated_if(sign_mask(i), call(Op::umod, magnitude(i), magnitude(j))));
  for (const uint8_t bits : {32, 64}) {
    const Term n = rules.integer({.widths = bits}), d = rules.integer({.widths = bits});
    const Division division = divide(n, d, bits);
    lower(call(Op::udiv, n, d), division.quotient);
    lower(call(Op::umod, n, d), division.remainder);
  }
}

constexpr void write_bit_rules(RuleWriter &rules) {
  const Term i = rules.integer({.widths = 32 | 64}), word = rules.integer({.widths = 32});
  const auto lower = [&](Term op, Term formula) -> RuleWriter & { return rules.add(op, formula).exact_steps(); };
  const auto found = [&](Op search) { return cast(Op::s2s, count_of_bits(search, i), i); };

  lower(call(Op::bit_count, word),         population(word));
  lower(call(Op::bit_reverse, word),       reversed(word));
  lower(call(Op::find_umsb, word),         31 - call(Op::count_leading_zeros, word)).when(is_native<Op::count_leading_zeros>);
  lower(call(Op::find_umsb, word),         highest_bit(word));
  lower(call(Op::find_lsb, i),             count_of_bits(Op::find_umsb, i & -i));
  lower(call(Op::find_smsb, i),            count_of_bits(Op::find_umsb, i ^ sign_mask(i)));
  lower(call(Op::count_leading_zeros, i),  computed(last_bit, i) - found(Op::find_umsb));
  lower(call(Op::count_trailing_zeros, i), call(Op::umin, found(Op::find_lsb), computed(width, i)));
}

constexpr void write_integer_rules(RuleWriter &rules) {
  write_basic_rules(rules);
  write_product_rules(rules);
  write_bit_rules(rules);
}

// The same op on words would give another result, so these cannot simply be widened.
constexpr void write_narrow_integer_rules(RuleWriter &rules) {
  for (const uint8_t bits : {8, 16}) {
    const Term i = rules.integer({.widths = bits}), j = rules.integer({.widths = bits});
    const Term ui = cast(Op::u2u, i, types::u32), uj = cast(Op::u2u, j, types::u32);
    const Term si = cast(Op::s2s, i, types::i32), sj = cast(Op::s2s, j, types::i32);
    const int32_t most = (1 << (bits - 1)) - 1;
    const auto lower = [&](Term op, Term formula) { rules.add(op, formula).exact_steps(); };

    lower(call(Op::umul_high, i, j),         ui * uj >> bits);
    lower(call(Op::smul_high, i, j),         si * sj >> bits);
    lower(call(Op::uadd_carry, i, j),        (ui + uj) >> bits);
    lower(call(Op::uadd_sat, i, j),          call(Op::smin, ui + uj, 2 * most + 1));
    lower(call(Op::sadd_sat, i, j),          call(Op::sclamp, si + sj, -most - 1, most));
    lower(call(Op::ssub_sat, i, j),          call(Op::sclamp, si - sj, -most - 1, most));
    lower(call(Op::bit_reverse, i),          call(Op::bit_reverse, ui) >> (32 - bits));
    lower(call(Op::count_leading_zeros, i),  (bits - 1) - count_of_bits(Op::find_umsb, ui));
    lower(call(Op::count_trailing_zeros, i), count_of_bits(Op::find_lsb, ui | 1 << bits));
  }
}
// clang-format on
// NOLINTEND(misc-redundant-expression)

} // namespace
} // namespace pattern

const pattern::RuleTable &alu_lowering::integer_rules() {
  return pattern::compiled<pattern::write_integer_rules>;
}

const pattern::RuleTable &alu_lowering::narrow_integer_rules() {
  return pattern::compiled<pattern::write_narrow_integer_rules>;
}

} // namespace weft
