// Turns early returns into exits of one block.
#include "lower/control_flow/single_return.h"

#include <weft/builder.h>

namespace weft {

bool return_only_at_end(Shader &shader) {
  const Value last = shader.previous(shader.last());
  if (shader.op(last) == Op::return_ && shader.op_counts()[Op::return_] == 1)
    return false;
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

} // namespace weft
