// Joins instructions into the compound ones that the back end has: `fsat`, and `fma` if it wants
// it.
//
//   fmin(fmax(x, 0), 1)    ->    fsat x
//   x * y + z              ->    fma x, y, z
//
// A product that something else uses would be computed twice, so it stays. Contraction is inexact,
// and so leaves alone what is `exact` or protected by float controls.
#include <weft/driver.h>
#include <weft/effects.h>
#include <weft/passes.h>
#include <weft/pattern.h>

namespace weft {

namespace {

struct Facts {
  NativeOps ops;
  ValueMap<uint32_t> uses;
};

// Leaves out the uses by instructions that are themselves unused.
void count_uses(const Shader &shader, ValueMap<uint32_t> &uses) {
  for (Value v = shader.last(); v; v = shader.previous(v)) {
    if (uses[v] == 0 && shader.is(v, Trait::alu))
      continue;
    for (const Value operand : shader.operands(v))
      ++uses[operand];
  }
}

bool is_used_once(const pattern::Match &match) {
  return static_cast<const Facts *>(match.options.user)->uses[match.arguments[0]] == 1;
}

// clang-format off
constexpr void write_fusions(pattern::RuleWriter &rules) {
  using namespace pattern;
  const Term x = rules.real(), y = rules.real(), z = rules.real();
  const Term product = x * y;
  const auto saturate = [&](Term clamp) { rules.add(clamp, call(Op::fsat, x)).when(is_native<Op::fsat>); };
  const auto contract = [&](Term sum, Term fused) -> RuleWriter & {
    return rules.add(sum, fused).when(is_native<Op::fma>).when(is_used_once, product).inexact(FastMath::contract);
  };

  saturate(call(Op::fmin, call(Op::fmax, x, 0), 1));
  saturate(call(Op::fmax, call(Op::fmin, x, 1), 0));
  saturate(call(Op::nmin, call(Op::nmax, x, 0), 1));
  saturate(call(Op::fclamp, x, 0, 1));
  saturate(call(Op::nclamp, x, 0, 1));

  contract(product + z, call(Op::fma, x, y, z));
  contract(product - z, call(Op::fma, x, y, -z)).when(is_native<Op::fneg>);
  contract(z - product, call(Op::fma, -x, y, z)).when(is_native<Op::fneg>);
}
// clang-format on

} // namespace

Result<bool> pass::fuse_alu(Shader &shader, const PipelineOptions &options) {
  const bool contracts = back_end_of(options).contracts;
  Facts facts{back_end_ops(options), ValueMap<uint32_t>(shader)};
  if (contracts)
    count_uses(shader, facts.uses);
  const auto is_native = [](void *user, Op op, Type type) {
    return static_cast<const Facts *>(user)->ops.has(op, type);
  };
  return pattern::rewrite(shader, {&pattern::compiled<write_fusions>, 1},
                          {.allow_inexact = contracts, .user = &facts, .is_native = is_native});
}

} // namespace weft
