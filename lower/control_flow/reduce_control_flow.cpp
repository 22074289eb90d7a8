// Leaves only `if` and `loop`, no exit past the innermost loop, and one `return`, at the end.
//
//   if c { return }  rest    ->    block { if c { exit block }  rest; exit block }  return
//
// Early returns first become exits of a block, as above. Exit legalization then removes that block
// with all others. It keeps flags and arguments in new locals, which the clean-up promotes.
#include "lower/control_flow/legalize_exits.h"

#include <weft/builder.h>
#include <weft/passes.h>

namespace weft {

namespace {

bool return_only_at_end(Shader &shader) {
  const Value last = shader.previous(shader.last());
  Builder b(shader);
  Value block;
  for (const Value v : shader.walk()) {
    if (shader.op(v) != Op::return_ || (v == last && !block))
      continue;
    if (!block) {
      b.before(shader.next(shader.entry_point()));
      block = b.begin_block();
    }
    b.before(v);
    b.exit(block);
    shader.remove(v);
  }
  if (block) {
    b.before(shader.last());
    b.end(block);
    b.emit(Op::return_, {});
  }
  return static_cast<bool>(block);
}

} // namespace

Result<bool> pass::reduce_control_flow(Shader &shader, const PipelineOptions &) {
  const bool had_early_return = return_only_at_end(shader);
  return legalize_exits(shader, ExitPolicy::if_and_loop) || had_early_return;
}

} // namespace weft
