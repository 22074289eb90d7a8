// Edits of constructs, their params and their jumps.
#include "ir/internals.h"

#include <weft/builder.h>
#include <weft/edit.h>

namespace weft {

void bind_params(Shader &shader, Value opener, Operands arguments) {
  for (const Value argument : arguments)
    shader.replace(shader.next(opener), argument);
}

void add_argument(Shader &shader, Value jump, Value argument) {
  Vec<Value> operands(shader.context());
  operands.append(shader.resolve_operands(jump));
  operands.push_back(argument);
  shader.set_operands(jump, operands);
}

void make_block(Shader &shader, Value construct) {
  shader.set_op(construct, Op::block);
  shader.set_operands(construct, {});
  shader.set_attrs(construct, {});
}

void make_loop(Shader &shader, Value block) {
  const Value end = shader.end_of(block);
  shader.set_op(block, Op::loop);
  Builder b(shader, end);
  const Value continuing = b.emit(Op::continuing, {});
  set_link(shader, continuing, end);
  set_link(shader, block, continuing);
  b.jump(Op::repeat, block);
}

void dissolve_block(Shader &shader, Value block) {
  const Value end = shader.end_of(block);
  const Value exit = shader.previous(end);
  bind_params(shader, end, shader.arguments(exit));
  for (const Value v : {block, exit, end})
    shader.remove(v);
}

void check_nesting(const Shader &shader) {
  const uint32_t limit = shader.context().limits.nesting;
  uint32_t depth = 0;
  for (const Value v : shader.walk()) {
    if (shader.is(v, Trait::opens) && depth++ > limit)
      over_limit(limit, "nested constructs", "nesting");
    depth -= shader.op(v) == Op::end ? 1 : 0;
  }
}

} // namespace weft
