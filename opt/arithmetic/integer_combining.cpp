// The rules of combine_instructions for integer arithmetic, shifts and masks. All are exact.
//
// Besides removing instructions, they lead to two normal forms, in which equal values look alike. A
// sum has its constant last, where an address can show it. A bit field is a shift and then a mask.
//
//   ((i + 1) << 2) + j           ->    ((i << 2) + j) + 4
//   ((i >> 8) & 255) << 3        ->    (i >> 5) & 2040
#include "opt/arithmetic/terms.h"

#include <weft/rules.h>

namespace weft {

namespace pattern::combining {
namespace {

uint64_t sum_of_counts(const Match &match) { return bits(match, 0) + bits(match, 1); }
uint64_t count_between(const Match &match) {
  return std::max(bits(match, 0), bits(match, 1)) - std::min(bits(match, 0), bits(match, 1));
}

// Arguments: a value and two counts.
bool can_shift_by_both(const Match &match) {
  return can_shift(match) && bits(match, 1) + bits(match, 2) < width(match);
}
bool first_count_is_larger(const Match &match) { return bits(match, 1) > bits(match, 2); }

bool have_no_common_bit(const Match &match) {
  return (possible_bits(match, 0) & possible_bits(match, 1)) == 0;
}
// The bits on which those of a mask depend in a sum: all up to its highest.
uint64_t carrying_into(uint64_t mask) { return mask == 0 ? 0 : width_mask(std::bit_width(mask)); }
// Arguments: a value and a mask.
bool lies_above(const Match &match) {
  return (possible_bits(match, 0) & carrying_into(bits(match, 1))) == 0;
}
// Arguments: an inner mask and an outer one.
bool keeps_all_below(const Match &match) {
  return (~bits(match, 0) & carrying_into(bits(match, 1))) == 0;
}
bool keeps_all_of(const Match &match) { return (~bits(match, 0) & bits(match, 1)) == 0; }
// Arguments: a constant, and a mask that rounds down to a power of two.
bool is_multiple_of_rounding(const Match &match) {
  const uint64_t dropped = ~bits(match, 1) & all_bits(match);
  return (dropped & (dropped + 1)) == 0 && (bits(match, 0) & dropped) == 0;
}

// Arguments: a value and a count.
bool is_shifted_out_right(const Match &match) {
  return can_shift(match) && possible_bits(match, 0) >> bits(match, 1) == 0;
}
bool is_shifted_out_left(const Match &match) {
  return can_shift(match) && (possible_bits(match, 0) << bits(match, 1) & all_bits(match)) == 0;
}
bool survives_shift_left(const Match &match) {
  return can_shift(match) && possible_bits(match, 0) <= all_bits(match) >> bits(match, 1);
}
bool survives_shift_right(const Match &match) {
  return can_shift(match) && (possible_bits(match, 0) & ((uint64_t{1} << bits(match, 1)) - 1)) == 0;
}
bool survives_sign_extension(const Match &match) {
  const Range range = match.range();
  const auto largest = static_cast<int64_t>(all_bits(match) / 2 >> bits(match, 1) % width(match));
  return can_shift(match) && range.max <= largest && range.min >= -largest - 1;
}

constexpr Term sshr(Term i, Term count) { return call(Op::sshr, i, count); }

// NOLINTBEGIN(misc-redundant-expression)
// clang-format off
constexpr void write_sum_rules(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer(), h = rules.integer();
  const Term k = rules.integer(constants), l = rules.integer(constants);

  rules.add(i - k,             i + -k);
  rules.add((k - i) + l,       (k + l) - i);
  rules.add(~i + k,            (k - 1) - i);
  rules.add(k - (l - i),       i + (k - l));
  rules.add(k - (i + l),       (k - l) - i);
  rules.add(-(i - j),          j - i);
  rules.add(i - (i + j),       -j);
  rules.add(i - (i - j),       j);
  rules.add((i - j) - i,       -j);
  rules.add((i + j) - (i + h), j - h);
  rules.add(i - (i & k),       i & ~k);
  rules.add((i | k) + l,       i + (k + l)).when(have_no_common_bit, i, k);
  rules.add((i + k) + j,       (i + j) + k).unless(is_constant, j);
  rules.add((i + k) - j,       (i - j) + k);
  rules.add(j - (i + k),       (j - i) - k);

  rules.add(-i * k,            i * -k);
  rules.add(-(i * k),          i * -k);
  rules.add((i + k) * l,       i * l + k * l);
  rules.add((i << k) * l,      i * (l << k)).when(can_shift, i, k);
  rules.add((i * l) << k,      i * (l << k)).when(can_shift, i, k);
  rules.add((i + l) << k,      (i << k) + (l << k)).when(can_shift, i, k);
  rules.add((i | l) << k,      (i << k) + (l << k)).when(can_shift, i, k).when(have_no_common_bit, i, l);
  rules.add(i * j + i * h,     i * (j + h));
  rules.add(i * j - i * h,     i * (j - h));
  rules.add(i * k + i,         i * (k + 1));
  rules.add((i << h) + (j << h), (i + j) << h);
  rules.add((i + k) & l,       (i & l) + k).when(is_multiple_of_rounding, k, l);

  rules.add(call(Op::iabs, i), i).when(is_not_negative, i);
}

constexpr void write_shift_rules(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer(), h = rules.integer();
  const Term k = rules.integer(constants), l = rules.integer(constants), m = rules.integer(constants);
  const Term both = computed(sum_of_counts, k, l), between = computed(count_between, k, l);
  const Term ones = like(i, -1);

  rules.add(sshr(i, j),          i >> j).when(is_not_negative, i);
  rules.add(i << k << l,         i << both).when(can_shift_by_both, i, k, l);
  rules.add(i >> k >> l,         i >> both).when(can_shift_by_both, i, k, l);
  rules.add(sshr(sshr(i, k), l), sshr(i, both)).when(can_shift_by_both, i, k, l);

  rules.add(i << k >> k,         i).when(survives_shift_left, i, k);
  rules.add(i >> k << k,         i).when(survives_shift_right, i, k);
  rules.add(sshr(i << k, k),     i).when(survives_sign_extension, i, k);
  rules.add(i << k >> k,         i & (ones >> k)).when(can_shift, i, k);
  rules.add(i >> k << k,         i & (ones << k)).when(can_shift, i, k);
  rules.add(sshr(i, k) << k,     i & (ones << k)).when(can_shift, i, k);
  rules.add(i << k >> l,         (i << between) & (ones >> l)).when(can_shift, i, k, l).when(first_count_is_larger, i, k, l);
  rules.add(i << k >> l,         (i >> between) & (ones >> l)).when(can_shift, i, k, l).when(first_count_is_larger, i, l, k);
  rules.add(i >> k << l,         (i >> between) & (ones << l)).when(can_shift, i, k, l).when(first_count_is_larger, i, k, l);
  rules.add(i >> k << l,         (i << between) & (ones << l)).when(can_shift, i, k, l).when(first_count_is_larger, i, l, k);
  rules.add((i & m) << k,        (i << k) & (m << k)).when(can_shift, i, k);
  rules.add((i & m) >> k,        (i >> k) & (m >> k)).when(can_shift, i, k);
  rules.add(sshr(i, k) & m,      (i >> k) & m).when(survives_shift_left, m, k);

  rules.add((i | j) >> k,        i >> k).when(is_shifted_out_right, j, k);
  rules.add((i | j) << k,        i << k).when(is_shifted_out_left, j, k);
  for (const Op logic : {Op::iand, Op::ior, Op::ixor}) {
    rules.add(call(logic, i << h, j << h), call(logic, i, j) << h);
    rules.add(call(logic, i >> h, j >> h), call(logic, i, j) >> h);
  }
}

constexpr void write_mask_rules(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer(), h = rules.integer();
  const Term k = rules.integer(constants), l = rules.integer(constants);

  rules.add((i | k) | l,         i | (k | l));
  rules.add((i ^ k) ^ l,         i ^ (k ^ l));
  rules.add(i & (i | j),         i);
  rules.add(i | (i & j),         i);
  rules.add(i & (i & j),         i & j);
  rules.add(i | (i | j),         i | j);
  rules.add(i ^ (i ^ j),         j);
  rules.add(~i & ~j,             ~(i | j));
  rules.add(~i | ~j,             ~(i & j));
  rules.add((i & h) | (j & h),   (i | j) & h);
  rules.add((i & h) ^ (j & h),   (i ^ j) & h);
  rules.add(~(i & k) & l,        ~i & l).when(keeps_all_of, k, l);
  rules.add((i + j) & k,         i & k).when(lies_above, j, k);
  for (const Op logic : {Op::ior, Op::ixor}) {
    rules.add(call(logic, i, j) & k,     i & k).when(have_no_common_bit, j, k);
    rules.add(call(logic, i & k, j) & l, call(logic, i, j) & l).when(keeps_all_of, k, l);
  }
  for (const Op arithmetic : {Op::iadd, Op::imul})
    rules.add(call(arithmetic, i & k, j) & l, call(arithmetic, i, j) & l).when(keeps_all_below, k, l);
  for (const Op extreme : {Op::smin, Op::smax, Op::umin, Op::umax}) {
    rules.add(call(extreme, call(extreme, i, k), l), call(extreme, i, call(extreme, k, l)));
    rules.add(call(extreme, call(extreme, i, j), j), call(extreme, i, j));
  }
}
// clang-format on
// NOLINTEND(misc-redundant-expression)

constexpr void write_integer_combining(RuleWriter &rules) {
  write_sum_rules(rules);
  write_shift_rules(rules);
  write_mask_rules(rules);
}

} // namespace
} // namespace pattern::combining

const pattern::RuleTable &integer_combining_rules() {
  return pattern::compiled<pattern::combining::write_integer_combining>;
}

} // namespace weft
