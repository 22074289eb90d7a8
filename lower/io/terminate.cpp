// Rewrites discards in the ops that the back end has.
//
//   terminate    ->    demote;  return
//
// The invocation becomes a helper and runs nothing more, since what follows may be what the shader
// was guarding. The hardware stops the quad once all four have left. A conditional
// discard that the back end lacks becomes an `if`.
#include "lower/lower_each.h"

#include <weft/driver.h>
#include <weft/passes.h>

namespace weft {

Result<bool> pass::lower_terminate(Shader &shader, const PipelineOptions &options) {
  if (shader.stage() != Stage::fragment || !shader.op_counts().any(is_discard))
    return false;
  const NativeOps ops = back_end_ops(options);
  Builder b(shader);
  return lower_each(b, [&](Value v) {
    const Op op = shader.op(v);
    if (!is_discard(op) || op == Op::demote || ops.has(op))
      return false;
    if (is_conditional_discard(op)) {
      expand_conditional_discard(shader, v);
    } else if (ops.has(Op::terminate)) { // which is one of the things that `kill` may do
      shader.set_op(v, Op::terminate);
    } else {
      b.emit(Op::demote, {});
      shader.set_op(v, Op::return_);
    }
    return true;
  });
}

} // namespace weft
