// Edits of constructs, their params and their jumps.
#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>

namespace weft {

void bind_params(Shader &shader, Value opener, Operands arguments) {
  for (const Value argument : arguments)
    shader.replace(shader.next(opener), argument);
}

Vec<Value> copy_params(Builder &b, Value opener) {
  const Shader &shader = b.shader();
  Vec<Value> params(shader.context());
  for (const Value param : shader.params(opener))
    params.push_back(param);
  for (Value &param : params)
    param = b.param(shader.type(param), shader.attrs(param));
  return params;
}

void add_argument(Shader &shader, Value jump, Value argument) {
  Vec<Value> operands(shader.context());
  operands.append(shader.resolve_operands(jump));
  operands.push_back(argument);
  shader.set_operands(jump, operands);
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

void make_loop(Shader &shader, Value block) {
  const Value end = shader.end_of(block);
  shader.set_op(block, Op::loop);
  Builder b(shader, end);
  const Value continuing = b.emit(Op::continuing, {});
  shader.set_next_label(continuing, end);
  shader.set_next_label(block, continuing);
  b.jump(Op::repeat, block);
}

Value straighten_loop(Shader &shader, Value loop) {
  const Value continuing = shader.next_label(loop);
  const Value end = shader.end_of(loop);
  Builder b(shader);
  b.after(loop);
  const Value body = b.begin_block();
  b.after(continuing);
  const Value latch = b.begin_block();
  b.before(continuing);
  b.end(body);
  shader.remove(continuing); // its params are now the results of the body
  b.before(end);
  b.end(latch);
  copy_params(b, loop);
  for (const Value v : shader.walk(body, end)) {
    const Op op = shader.op(v);
    if ((op == Op::continue_ || op == Op::repeat) && shader.operand(v, 0) == loop) {
      shader.set_op(v, Op::exit);
      shader.set_operand(v, 0, op == Op::repeat ? latch : body);
    }
  }
  return shader.end_of(latch);
}

Value dissolve_block(Shader &shader, Value block) {
  const Value end = shader.end_of(block);
  const Value last = shader.previous(end);
  if (is_exit_of(shader, last, block)) {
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

Value wrap_in_block(Shader &shader, Value branch) {
  Builder b(shader, branch);
  const Value block = b.begin_block();
  b.before(shader.next(shader.end_of(branch)));
  b.emit(Op::unreachable, {});
  b.end(block);
  return block;
}

void expand_conditional_discard(Shader &shader, Value v) {
  Builder b(shader, v);
  const Value branch = b.begin_if(shader.operand(v, 0));
  if (!shader.is(b.emit(unconditional_form(shader.op(v)), {}), Trait::terminator))
    b.exit(branch);
  b.begin_else(branch);
  b.exit(branch);
  b.end(branch);
  shader.remove(v);
}

void check_nesting(const Shader &shader) {
  const uint32_t limit = shader.context().limits.nesting;
  if (shader.op_counts()[Op::end] <= limit)
    return;
  uint32_t depth = 0;
  for (const Value v : shader.walk()) {
    if (shader.is(v, Trait::opens) && depth++ > limit)
      over_limit(limit, "nested constructs", "nesting");
    depth -= shader.op(v) == Op::end ? 1 : 0;
  }
}

} // namespace weft
