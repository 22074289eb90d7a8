// What can be told from a pointer and the chain of derefs that leads to it.
#pragma once

#include "ir/internals.h"

namespace weft {

// Whether only this lane can see the memory.
constexpr bool is_local(Storage storage) {
  return storage == Storage::function || storage == Storage::private_;
}
// False for a type that is no pointer.
constexpr bool is_local(Type pointer) { return is_local(pointer.storage()); }

constexpr bool selects_part(Op op) { return op == Op::deref_member || op == Op::deref_element; }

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

// Whether an index on the way to this descriptor may differ between lanes.
inline bool is_non_uniform(Shader &shader, Value pointer) {
  bool differs = false;
  size_t steps = 0;
  for (; shader.is(pointer, Trait::deref); pointer = shader.operand(pointer, 0), ++steps)
    differs |= shader.op(pointer) != Op::deref_member && shader.get(pointer, attr::non_uniform);
  spend(shader, steps);
  return differs;
}

} // namespace weft
