// The order of the steps that legalize exits, and the conditional jumps that the result may keep.
#include "lower/control_flow/legalize_exits.h"

namespace weft {

bool legalize_exits(Shader &shader, ExitPolicy policy) {
  bool changed = policy != ExitPolicy::spirv && lower_switches(shader, policy);
  changed |= place_blocks(shader, policy);
  changed |= route_jumps(shader);
  return changed;
}

std::optional<ConditionalJump> as_conditional_jump(const Shader &shader, Value branch) {
  ConditionalJump jump{.if_true = shader.next(branch),
                       .if_false = shader.next(shader.next_label(branch)),
                       .last = shader.next(shader.end_of(branch))};
  if (!shader.is(jump.last, Trait::terminator))
    return std::nullopt;
  for (Value *const arm : {&jump.if_true, &jump.if_false}) {
    if (shader.op(*arm) == Op::exit && shader.operand(*arm, 0) == branch)
      *arm = jump.last;
    if (!shader.is(*arm, Trait::jump))
      return std::nullopt;
  }
  if (shader.target_of(jump.if_true) == shader.target_of(jump.if_false))
    return std::nullopt;
  return jump;
}

} // namespace weft
