// The rules of combine_instructions for comparisons, booleans and selects.
//
//   (i >> 4 & 1) != 0           ->    (i & 16) != 0
//   i == 0 && j == 0            ->    (i | j) == 0
//   p ? (q ? x : y) : y         ->    p && q ? x : y
#include "opt/arithmetic/terms.h"

#include <weft/rules.h>

#include <cmath>

namespace weft {

namespace pattern::combining {
namespace {

// Arguments: a constant and a count.
bool can_move_up(const Match &match) {
  return can_shift(match) && bits(match, 0) <= all_bits(match) >> bits(match, 1);
}
bool are_consecutive(const Match &match) {
  return match.type(0) == match.type(1) &&
         ((bits(match, 0) + 1) & all_bits(match)) == bits(match, 1);
}
bool have_one_width(const Match &match) { return match.type(0).width() == match.type(1).width(); }
bool can_add(const Match &match) { return bits(match, 0) <= all_bits(match) - bits(match, 1); }
bool is_never_nan(const Match &match) { return !match.range().may_be_nan; }

constexpr Term below(Term i, Term j) { return call(Op::ult, i, j); }

// NOLINTBEGIN(misc-redundant-expression)
// clang-format off
constexpr void write_comparison_rules(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer();
  const Term k = rules.integer(constants), l = rules.integer(constants), m = rules.integer(constants);
  const Term x = rules.real(), y = rules.real();

  for (const Op test : {Op::ieq, Op::ine}) {
    rules.add(call(test, i + k, l),        call(test, i, l - k));
    rules.add(call(test, i ^ k, l),        call(test, i, l ^ k));
    rules.add(call(test, i - j, 0),        call(test, i, j));
    rules.add(call(test, i ^ j, 0),        call(test, i, j));
    rules.add(call(test, (i >> k) & m, l), call(test, i & (m << k), l << k)).when(can_move_up, l, k);
  }
  rules.add((i >> k) == 0, below(i, like(i, 1) << k)).when(can_shift, i, k);
  rules.add((i >> k) != 0, call(Op::ule, like(i, 1) << k, i)).when(can_shift, i, k);
  rules.add(i <= i,              true);
  rules.add(call(Op::ule, i, i), true);

  // The bounds check of a constant offset.
  rules.add(below(k, call(Op::usub_sat, i, l)), below(k + l, i)).when(can_add, k, l);

  rules.add(x < x,       false);
  rules.add(x - y < 0,   x < y).inexact();
  rules.add(0 < x - y,   y < x).inexact();
}

constexpr void write_logic_rules(RuleWriter &rules) {
  const Term p = rules.boolean(), q = rules.boolean(), r = rules.boolean();
  const Term i = rules.integer(), j = rules.integer(), h = rules.integer();
  const Term k = rules.integer(constants), l = rules.integer(constants);
  const Term x = rules.real(), y = rules.real(), z = rules.real();

  rules.add(p == false,           !p);
  rules.add(p != true,            !p);
  rules.add(p && !p,              false);
  rules.add(p || !p,              true);
  rules.add(p && (p || q),        p);
  rules.add(p || (p && q),        p);
  rules.add(p && (p && q),        p && q);
  rules.add(p || (p || q),        p || q);
  rules.add(p || (!p && q),       p || q);
  rules.add(p && (!p || q),       p && q);
  rules.add(!p && !q,             !(p || q));
  rules.add(!p || !q,             !(p && q));
  rules.add(!(!p && q),           p || !q);
  rules.add(!(!p || q),           p && !q);
  rules.add((p && q) || (p && r), p && (q || r));
  rules.add((p || q) && (p || r), p || (q && r));

  rules.add(i == 0 && j == 0,     (i | j) == 0).when(have_one_width, i, j);
  rules.add(i != 0 || j != 0,     (i | j) != 0).when(have_one_width, i, j);
  rules.add(i == k || i == l,     below(i - k, 2)).when(are_consecutive, k, l);
  rules.add(0 <= i && i < j,      below(i, j)).when(is_not_negative, j);
  rules.add(i < 0 || j <= i,      call(Op::ule, j, i)).when(is_not_negative, j);

  // Two comparisons with one bound.
  struct Order { Op less, min, max; };
  for (const auto [less, min, max] : {Order{Op::slt, Op::smin, Op::smax}, Order{Op::sle, Op::smin, Op::smax},
                                      Order{Op::ult, Op::umin, Op::umax}, Order{Op::ule, Op::umin, Op::umax}}) {
    rules.add(call(less, i, h) && call(less, j, h), call(less, call(max, i, j), h));
    rules.add(call(less, i, h) || call(less, j, h), call(less, call(min, i, j), h));
    rules.add(call(less, h, i) && call(less, h, j), call(less, h, call(min, i, j)));
    rules.add(call(less, h, i) || call(less, h, j), call(less, h, call(max, i, j)));
    rules.add(select(call(less, i, j), i, j),       call(min, i, j));
    rules.add(select(call(less, i, j), j, i),       call(max, i, j));
  }
  for (const Op less : {Op::flt, Op::fle}) {
    rules.add(call(less, x, z) || call(less, y, z), call(less, call(Op::nmin, x, y), z)).when(keeps_denormals);
    rules.add(call(less, z, x) || call(less, z, y), call(less, z, call(Op::nmax, x, y))).when(keeps_denormals);
    rules.add(select(call(less, x, y), x, y),       call(Op::nmin, x, y)).when(is_never_nan, y).inexact(FastMath::no_signed_zero);
    rules.add(select(call(less, y, x), x, y),       call(Op::nmax, x, y)).when(is_never_nan, y).inexact(FastMath::no_signed_zero);
  }
}

constexpr void write_select_rules(RuleWriter &rules) {
  const Term p = rules.boolean(), q = rules.boolean();
  const Term a = rules.any(), b = rules.any(), c = rules.any();
  const Term i = rules.integer(), j = rules.integer(), k = rules.integer(constants);

  rules.add(select(p, false, true),         !p);
  rules.add(select(p, q, false),            p && q);
  rules.add(select(p, q, p),                p && q);
  rules.add(select(p, true, q),             p || q);
  rules.add(select(p, p, q),                p || q);
  rules.add(select(p, false, !q),           !(p || q));
  rules.add(select(p, !q, true),            !(p && q));
  rules.add(select(p, select(p, a, b), c),  select(p, a, c));
  rules.add(select(p, a, select(p, b, c)),  select(p, a, c));
  rules.add(select(p, select(q, a, b), b),  select(p && q, a, b));
  rules.add(select(p, a, select(q, a, b)),  select(p || q, a, b));
  rules.add(select(i == j, i, j),           j);
  rules.add(select(i != j, i, j),           i);
  rules.add(i * select(p, 1, like(i, 0)),   select(p, i, 0));
  rules.add(i & select(p, -1, like(i, 0)),  select(p, i, 0));

  // Where several values take the same step, they then share the select.
  for (const Op step : {Op::iadd, Op::ior, Op::ixor, Op::shl, Op::ushr}) {
    rules.add(select(p, call(step, i, k), i), call(step, i, select(p, k, 0)));
    rules.add(select(p, i, call(step, i, k)), call(step, i, select(p, 0, k)));
  }
}
// clang-format on
// NOLINTEND(misc-redundant-expression)

constexpr void write_boolean_combining(RuleWriter &rules) {
  write_comparison_rules(rules);
  write_logic_rules(rules);
  write_select_rules(rules);
}

} // namespace
} // namespace pattern::combining

const pattern::RuleTable &boolean_combining_rules() {
  return pattern::compiled<pattern::combining::write_boolean_combining>;
}

} // namespace weft
