// Finds the variable behind each pointer, in one forward walk.
#include <weft/pointers.h>

namespace weft {

PointerRoots::PointerRoots(const Shader &shader) : roots_(shader), escapes_(shader) {
  for (const Variable &variable : shader.variables())
    roots_[variable.value] = variable.value;
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (is_componentwise(op))
      continue;
    const Operands operands = shader.operands(v);
    if (shader.is(v, Trait::deref))
      roots_[v] = root(operands[0]);
    const bool plain = selects_part(op) || (op == Op::load && shader.type(v).is_plain()) ||
                       (op == Op::store && shader.type(operands[1]).is_plain());
    if (plain)
      continue;
    for (const Value operand : operands)
      escapes_[root(operand)] = true;
  }
}

} // namespace weft
