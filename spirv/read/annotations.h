// Carries NonUniform, Coherent and Volatile from where a module puts them to the accesses.
#pragma once

#include <weft/shader.h>

namespace weft::spirv {

// A decoration that the IR has no place for: one on a parameter, a select, a phi or a call.
struct PointerAnnotation {
  Value pointer;
  bool non_uniform = false;
  Set<Access> access = {};
};

// Whether `deref` chooses a descriptor by an index that is not a constant.
bool picks_descriptor_dynamically(const Shader &shader, Value deref);

// Also takes those that the IR holds itself, on variables, members and derefs.
void propagate_annotations(Shader &shader, std::span<const PointerAnnotation> annotations);

} // namespace weft::spirv
