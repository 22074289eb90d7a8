// Loads a system value that the shader did not declare.
#pragma once

#include <weft/builder.h>

namespace weft {

// It has the qualifiers that Vulkan would ask of its variable: an integer is flat in a fragment
// shader, and a call of another shader may move a ray's invocation to another lane.
inline Value load_system_value(Builder &b, BuiltIn builtin, Type type, Attrs attrs = {}) {
  const Stage stage = b.shader().stage();
  const Set<Qualifier> qualifiers = stage == Stage::fragment && type.is_integer() ? Qualifier::flat
                                    : stage >= Stage::raygen ? Qualifier::volatile_
                                                             : Set<Qualifier>();
  return b.emit(Op::load_system_value, type, {b.u32(0)},
                attrs | attr::builtin(builtin) | attr::qualifiers(qualifiers));
}

} // namespace weft
