// Edits of params, ranges and blocks.
#include <weft/edit.h>

namespace weft {

void bind_params(Shader &shader, Value opener, Operands arguments) {
  for (const Value argument : arguments)
    shader.replace(shader.next(opener), argument);
}

void remove_range(Shader &shader, Value first, Value stop) {
  for (const Value v : shader.walk(first, stop))
    shader.remove(v);
}

Value end_of_region(const Shader &shader, Value v) {
  while (!shader.is(v, Trait::label))
    v = shader.next(shader.is(v, Trait::opens) ? shader.end_of(v) : v);
  return v;
}

void make_block(Shader &shader, Value construct, Value end) {
  shader.set_op(construct, Op::block);
  shader.set_attrs(construct, {});
  shader.set_operands(construct, {});
  shader.set_next_label(construct, end);
}

Value dissolve_block(Shader &shader, Value block) {
  const Value end = shader.end_of(block);
  const Value last = shader.previous(end);
  if (shader.op(last) == Op::exit && shader.operand(last, 0) == block) {
    bind_params(shader, end, shader.arguments(last));
    shader.remove(last);
  } else {
    remove_range(shader, shader.next(end), end_of_region(shader, shader.next(end)));
  }
  const Value following = shader.next(end);
  shader.remove(block);
  shader.remove(end);
  return following;
}

} // namespace weft
