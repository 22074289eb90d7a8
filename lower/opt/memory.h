// What the passes need to know about a memory access.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

// Whether only this lane can see what `pointer` points at. False for any other type.
inline bool is_local(Type pointer) {
  return pointer.storage() == Storage::function || pointer.storage() == Storage::private_;
}

inline bool selects_part(Op op) { return op == Op::deref_member || op == Op::deref_element; }

// What is left of a pointer without its members and elements. The depth of types bounds the steps.
inline Value whole_of(const Shader &shader, Value pointer) {
  while (selects_part(shader.op(pointer)))
    pointer = shader.operand(pointer, 0);
  return pointer;
}

// Whether a load or a store says that it is volatile, or its variable or a member on the way does.
inline bool is_volatile(const Shader &shader, Value access) {
  if (shader.get(access, attr::access).has(Access::volatile_))
    return true;
  Value pointer = shader.operand(access, 0);
  for (; selects_part(shader.op(pointer)); pointer = shader.operand(pointer, 0)) {
    if (shader.op(pointer) == Op::deref_member &&
        shader
            .members(shader.pointee(
                shader.type(shader.operand(pointer, 0))))[shader.get(pointer, attr::index)]
            .decorations.has(Qualifier::volatile_))
      return true;
  }
  return shader.op(pointer) == Op::variable &&
         shader.variable(pointer).decorations.has(Qualifier::volatile_);
}

} // namespace weft::opt
