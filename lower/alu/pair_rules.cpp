// Computes 64-bit integers as pairs of words.
//
//   iadd i, j    ->    (i.low + j.low, i.high + j.high + uadd_carry(i.low, j.low))
//
// These are the basic ops. The others, such as division, have formulas for any width in
// integer_rules.cpp, which then come down to these.
#include "lower/alu/lower_alu.h"
#include "lower/alu/terms.h"

namespace weft {

namespace pattern {
namespace {

constexpr Pair choose(Term condition, Pair x, Pair y) {
  return {select(condition, x.low, y.low), select(condition, x.high, y.high)};
}

constexpr Pair product(Pair x, Pair y) {
  return {x.low * y.low, call(Op::umul_high, x.low, y.low) + x.low * y.high + x.high * y.low};
}

// A shift by all 32 bits is undefined, so the bits that change words move in two steps.
constexpr Pair shift_left(Pair x, Term count) {
  const Term n = count & 31;
  const Term low = x.low << n;
  return choose(count < 32, {low, x.high << n | x.low >> 1 >> (31 - n)}, {like(low, 0), low});
}

constexpr Pair shift_right(Op shift, Pair x, Term count, Term fill) {
  const Term n = count & 31;
  const Term high = call(shift, x.high, n);
  return choose(count < 32, {x.low >> n | x.high << 1 << (31 - n), high}, {high, fill});
}

constexpr Term is_less(Op high_order, Pair x, Pair y) {
  return call(high_order, x.high, y.high) || (x.high == y.high && ult(x.low, y.low));
}

// The highest 32 bits, with the last one set if any below it is. They round as the whole would.
constexpr Term unsigned_to_single(Term i) {
  const Pair x(i);
  const Term dropped = count_of_bits(Op::find_umsb, x.high) + 1;
  const Term kept = (32 - dropped) & 31;
  const Term is_inexact = (x.low << kept) != 0;
  const Term top =
      x.high << kept | x.low >> 1 >> (31 - kept) | select(is_inexact, 1, like(kept, 0));
  return cast(Op::u2f, select(x.high == 0, x.low, top), types::f32) * singles.power(dropped);
}

// Both parts are exact, so the sum rounds once.
constexpr Term to_double(Op high_conversion, Pair x) {
  return cast(high_conversion, x.high, types::f64) * 0x1p32 + cast(Op::u2f, x.low, types::f64);
}

constexpr Pair to_unsigned(Term x) {
  const Term high = trunc(x * 0x1p-32);
  return {cast(Op::f2u, x - high * 0x1p32, types::u32), cast(Op::f2u, high, types::u32)};
}

// NOLINTBEGIN(misc-redundant-expression)
// clang-format off
constexpr void write_pair_rules(RuleWriter &rules) {
  const Term i = rules.integer({.widths = 64}), j = rules.integer({.widths = 64});
  const Term a = rules.any({.widths = 64}), b = rules.any({.widths = 64});
  const Term word = rules.integer({.widths = 32}), p = rules.boolean();
  const Term r = rules.real({.widths = 32 | 64});
  const Pair x(i), y(j);
  const auto lower = [&](Term op, Term formula) { rules.add(op, formula).exact_steps(); };
  const auto join = [&](Term op, Pair words) { lower(op, words.as(op)); };

  join(select(p, a, b), choose(p, Pair(a), Pair(b)));
  join(i + j,           {x.low + y.low, x.high + y.high + call(Op::uadd_carry, x.low, y.low)});
  join(i - j,           {x.low - y.low, x.high - y.high - call(Op::usub_borrow, x.low, y.low)});
  join(i * j,           product(x, y));
  join(i & j,           {x.low & y.low, x.high & y.high});
  join(i | j,           {x.low | y.low, x.high | y.high});
  join(i ^ j,           {x.low ^ y.low, x.high ^ y.high});
  join(~i,              {~x.low, ~x.high});
  join(i << word,       shift_left(x, word));
  join(i >> word,       shift_right(Op::ushr, x, word, like(x.high, 0)));
  join(sshr(i, word),   shift_right(Op::sshr, x, word, sshr(x.high, 31)));

  lower(i == j,    x.low == y.low && x.high == y.high);
  lower(i < j,     is_less(Op::slt, x, y));
  lower(ult(i, j), is_less(Op::ult, x, y));

  const auto search = [](Term half) { return count_of_bits(Op::find_umsb, half); };
  join(call(Op::bit_reverse, i), {call(Op::bit_reverse, x.high), call(Op::bit_reverse, x.low)});
  lower(call(Op::bit_count, i),  count_of_bits(Op::bit_count, x.low) + count_of_bits(Op::bit_count, x.high));
  lower(call(Op::find_umsb, i),  select(x.high == 0, search(x.low), search(x.high) + 32));

  const Term low = cast(Op::bitcast, word, types::u32);
  join(cast(Op::u2u, word, types::u64), {low, like(low, 0)});
  join(cast(Op::s2s, word, types::u64), {low, sshr(low, 31)});
  lower(cast(Op::u2u, i, types::u32),   x.low);
  lower(cast(Op::s2s, i, types::u32),   x.low);

  const Term size = cast(Op::u2f, select(i < 0, -i, i), types::f32);
  const Term whole = cast(Op::f2u, abs(r), types::u64);
  lower(cast(Op::u2f, i, types::f32), unsigned_to_single(i));
  lower(cast(Op::s2f, i, types::f32), select(i < 0, -size, size));
  lower(cast(Op::u2f, i, types::f64), to_double(Op::u2f, x));
  lower(cast(Op::s2f, i, types::f64), to_double(Op::s2f, x));
  join(cast(Op::f2u, r, types::u64),  to_unsigned(r));
  lower(cast(Op::f2s, r, types::u64), select(r < 0, -whole, whole));
}
// clang-format on
// NOLINTEND(misc-redundant-expression)

} // namespace
} // namespace pattern

const pattern::RuleTable &alu_lowering::pair_rules() {
  return pattern::compiled<pattern::write_pair_rules>;
}

} // namespace weft
