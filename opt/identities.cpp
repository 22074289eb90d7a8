// The identities that need no new instruction, which the simplifier applies as it walks.
//
//   %1 = bnot %0;  %2 = bnot %1;  %3 = band %2, true    ->    %0
#include "opt/identities.h"

#include "opt/copy_propagation.h"

#include <weft/pattern.h>
#include <weft/rules.h>

namespace weft {

namespace {

// may_have_identity() must admit the op at the root of each rule.
constexpr void write_identities(pattern::RuleWriter &rules) {
  using namespace pattern;
  const Term a = rules.any(), b = rules.any();
  const Term i = rules.integer();
  const Term p = rules.boolean();

  // NOLINTBEGIN(misc-redundant-expression)
  // clang-format off
  rules.add(select(p, a, a),        a);
  rules.add(select(true, a, b),     a);
  rules.add(select(false, a, b),    b);
  rules.add(select(p, true, false), p);

  rules.add(p && false, false);
  rules.add(p && true,  p);
  rules.add(p && p,     p);
  rules.add(p || true,  true);
  rules.add(p || false, p);
  rules.add(p || p,     p);
  rules.add(!!p,        p);

  rules.add(i - i, 0);

  const Term cast_twice = call(Op::bitcast, call(Op::bitcast, a));
  rules.add(cast_twice,        reinterpret(a, cast_twice));
  rules.add(reinterpret(a, a), a);
  // clang-format on
  // NOLINTEND(misc-redundant-expression)
}

} // namespace

const pattern::RuleTable &identity_rules() { return pattern::compiled<write_identities>; }

Value opt::apply_identities(Shader &shader, Value v) {
  static constexpr pattern::RewriteOptions options;
  const pattern::RuleTable &table = pattern::compiled<write_identities>;
  if (table.entry(shader.op(v)).rule_count == 0)
    return propagate_copies(shader, v);
  return pattern::rewrite_in_place(shader, v, table, options);
}

} // namespace weft
