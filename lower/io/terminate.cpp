// Ends a fragment with the ops that the back end has.
//
//   terminate    ->    demote;  return
//
// The invocation becomes a helper and runs nothing more, since what follows may be what the shader
// was guarding. The hardware stops the quad once all four have left.
#include <weft/driver.h>
#include <weft/passes.h>

namespace weft {

Result<bool> pass::lower_terminate(Shader &shader, const PipelineOptions &options) {
  const NativeOps ops = back_end_ops(options);
  if (shader.stage() != Stage::fragment || (ops.has(Op::kill) && ops.has(Op::terminate)))
    return false;
  bool changed = false;
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if ((op != Op::kill && op != Op::terminate) || ops.has(op))
      continue;
    changed = true;
    if (ops.has(Op::terminate)) { // which is one of the things that `kill` may do
      shader.set_op(v, Op::terminate);
      continue;
    }
    Builder(shader, v).emit(Op::demote, {});
    shader.set_op(v, Op::return_);
  }
  return changed;
}

} // namespace weft
