// Tells the instructions that only pass a value on, and so work for a value of any type.
#pragma once

#include <weft/edit.h>

namespace weft::spirv::write {

// Whether `v` loads or stores a whole local, such as a register of leave_ssa().
inline bool accesses_register(const Shader &shader, Value v) {
  if (shader.op(v) != Op::load && shader.op(v) != Op::store)
    return false;
  const Value pointer = shader.operand(v, 0);
  return shader.op(pointer) == Op::variable &&
         shader.type(pointer).storage() == Storage::function &&
         !shader.variable(pointer).initializer;
}

// A select, a param, what passes arguments to params, and the accesses of a register. A case is
// left out, since its labels need the type of its switch.
inline bool passes_values_on(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  return op == Op::select || op == Op::param || accesses_register(shader, v) ||
         (receiver_of(shader, v) && op != Op::case_);
}

// Gives such an instruction, and its register if it has one, the type `retyped(type)`.
template <class Retyped> void retype_result(Shader &shader, Value v, Retyped retyped) {
  shader.set_type(v, retyped(shader.type(v)));
  if (accesses_register(shader, v)) {
    const Value local = shader.operand(v, 0);
    shader.set_type(
        local, shader.pointer_to(retyped(shader.pointee(shader.type(local))), Storage::function));
  }
}

// Whether `is_wanted(type)` holds for the result or an operand of `v`, or for what one points at.
template <class IsWanted> bool touches(const Shader &shader, Value v, IsWanted is_wanted) {
  const auto has_type = [&](Value value) {
    const Type type = shader.type(value);
    return is_wanted(type.is_pointer() ? shader.pointee(type) : type);
  };
  for (const Value operand : shader.operands(v)) {
    if (has_type(operand))
      return true;
  }
  return has_type(v);
}

} // namespace weft::spirv::write
