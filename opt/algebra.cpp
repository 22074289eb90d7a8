// Applies algebraic identities that change no bit of a result.
//
// One forward walk matches each ALU instruction against the rules below and those of
// identities.cpp. What a rule makes is matched in turn, so no rule applies to the result.
//
//   %1 = imul %i, 8;  %2 = iadd %1, 0    ->    %2 = shl %i, 3
//   %1 = slt %i, %j;  %2 = bnot %1       ->    %2 = sle %j, %i
#include <weft/driver.h>
#include <weft/passes.h>
#include <weft/pattern.h>
#include <weft/rules.h>

namespace weft {

namespace pattern {
namespace {

uint64_t log2_of_power(const Match &match) { return std::countr_zero(*match.constant()); }

// Of the rules with the same op at the root, the first that matches is taken.
// NOLINTBEGIN(misc-redundant-expression)
// clang-format off
constexpr void write_float_algebra(RuleWriter &rules) {
  const Term x = rules.real(), y = rules.real();
  const auto abs = [](Term t) { return call(Op::fabs, t); };
  const auto floor = [](Term t) { return call(Op::floor, t); };
  const auto trunc = [](Term t) { return call(Op::ftrunc, t); };

  rules.add(x + -0.0,        x).when(keeps_denormals);
  rules.add(x + -y,          x - y);
  rules.add(x - 0,           x).when(keeps_denormals);
  rules.add(x - -y,          x + y);
  rules.add(x * 1,           x).when(keeps_denormals);
  rules.add(x * -1,          -x).when(keeps_denormals);
  rules.add(-x * -y,         x * y);
  rules.add(abs(x) * abs(x), x * x);
  rules.add(x / 1,           x).when(keeps_denormals);
  rules.add(-(-x),           x).when(keeps_denormals);

  rules.add(abs(abs(x)),     abs(x));
  rules.add(abs(-x),         abs(x));
  rules.add(floor(floor(x)), floor(x));
  rules.add(floor(trunc(x)), trunc(x));
  rules.add(trunc(trunc(x)), trunc(x));
  rules.add(trunc(floor(x)), floor(x));
  for (const Op op : {Op::fmin, Op::fmax}) {
    rules.add(call(op, x, x),              x).when(keeps_denormals);
    rules.add(call(op, call(op, x, y), y), call(op, x, y));
  }

  rules.add(-x < -y,               y < x);
  rules.add(!(x == y),             x != y);
  rules.add(!(x != y),             x == y);
  rules.add(!call(Op::fltu, x, y), y <= x);
  rules.add(!call(Op::fleu, x, y), y < x);
}

constexpr void write_integer_algebra(RuleWriter &rules) {
  const Term i = rules.integer(), j = rules.integer();
  const Term k = rules.integer({.only_constants = true}), l = rules.integer({.only_constants = true});
  const Term log2_k = computed(log2_of_power, k);

  rules.add(i + 0,       i);
  rules.add(i + -j,      i - j);
  rules.add((i - j) + j, i);
  rules.add((i + k) + l, i + (k + l));
  rules.add(i - 0,       i);
  rules.add(0 - i,       -i);
  rules.add(i - -j,      i + j);
  rules.add((i + j) - i, j);
  rules.add(-(-i),       i);

  rules.add(i * 0,                0);
  rules.add(i * 1,                i);
  rules.add(i * -1,               -i);
  rules.add((i * k) * l,          i * (k * l));
  rules.add(i * k,                i << log2_k).when(is_power_of_two, k);
  rules.add(call(Op::sdiv, i, 1), i);
  rules.add(call(Op::udiv, i, 1), i);
  rules.add(call(Op::udiv, i, k), i >> log2_k).when(is_power_of_two, k);
  rules.add(call(Op::umod, i, k), i & (k - 1)).when(is_power_of_two, k);

  rules.add(i & 0,                0);
  rules.add(i & -1,               i);
  rules.add(i & i,                i);
  rules.add((i & k) & l,          i & (k & l));
  rules.add(i | 0,                i);
  rules.add(i | -1,               -1);
  rules.add(i | i,                i);
  rules.add(i ^ 0,                i);
  rules.add(i ^ -1,               ~i);
  rules.add(i ^ i,                0);
  rules.add(~~i,                  i);
  rules.add(i << 0,               i);
  rules.add(i >> 0,               i);
  rules.add(call(Op::sshr, i, 0), i);

  rules.add(call(Op::iabs, call(Op::iabs, i)), call(Op::iabs, i));
  rules.add(call(Op::iabs, -i),                call(Op::iabs, i));
  for (const Op op : {Op::smin, Op::smax, Op::umin, Op::umax})
    rules.add(call(op, i, i),                  i);
  rules.add(call(Op::umin, i, 0),              0);
  rules.add(call(Op::umax, i, 0),              i);
  rules.add(call(Op::uadd_sat, i, 0),          i);
  rules.add(call(Op::usub_sat, i, 0),          i);

  rules.add(i == i,               true);
  rules.add(i != i,               false);
  rules.add(i < i,                false);
  rules.add(call(Op::ult, i, i),  false);
  rules.add(call(Op::ult, i, 0),  false);
  rules.add(call(Op::ule, 0, i),  true);
  rules.add(!(i == j),            i != j);
  rules.add(!(i != j),            i == j);
  rules.add(!(i < j),             j <= i);
  rules.add(!(i <= j),            j < i);
  rules.add(!call(Op::ult, i, j), call(Op::ule, j, i));
  rules.add(!call(Op::ule, i, j), call(Op::ult, j, i));
}

constexpr void write_boolean_algebra(RuleWriter &rules) {
  const Term a = rules.any(), b = rules.any();
  const Term p = rules.boolean();

  rules.add(select(!p, a, b),     select(p, b, a));
  rules.add(select(p, 1, 0) == 0, !p);
  rules.add(select(p, 1, 0) != 0, p);
  rules.add(p == true,            p);
  rules.add(p != false,           p);
}
// clang-format on
// NOLINTEND(misc-redundant-expression)

constexpr void write_algebra(RuleWriter &rules) {
  write_float_algebra(rules);
  write_integer_algebra(rules);
  write_boolean_algebra(rules);
}

} // namespace
} // namespace pattern

const pattern::RuleTable &algebra_rules() { return pattern::compiled<pattern::write_algebra>; }

Result<bool> pass::simplify_algebra(Shader &shader, const PipelineOptions &options) {
  const pattern::RuleTable tables[] = {identity_rules(), algebra_rules()};
  if (!driver_options(options).follow_back_end)
    return pattern::rewrite(shader, tables);
  NativeOps ops = native_ops(options);
  const auto is_lacked = [](void *list, Op op) {
    return !static_cast<const NativeOps *>(list)->has(op) && is_listable(op);
  };
  return pattern::rewrite(shader, tables, {.user = &ops, .is_avoided = is_lacked});
}

} // namespace weft
