// Writes the IR's decorations, qualifiers and attributes as SPIR-V decorations.
#pragma once

#include "spirv/write/module.h"

namespace weft::spirv::write {

// The IR's mode that holds the default fast-math flags of each float type.
inline constexpr Pair<Type, Mode> fast_math_modes[] = {
    {types::f16, Mode::fast_math_16},
    {types::f32, Mode::fast_math_32},
    {types::f64, Mode::fast_math_64},
};
uint32_t fast_math_mask(Set<FastMath> flags);

class Decorator {
public:
  Decorator(const Shader &shader, Requirements &requirements, Module &module)
      : shader_(shader), requirements_(requirements), module_(module) {}

  // Decorates a variable or a pointer, or with `member` a member of a structure.
  void decorate(Id id, std::optional<uint32_t> member, const Decorations &given);
  // Gives `result` the name of `v`, and the decorations that its attributes stand for.
  void decorate_result(Value v, Id result);
  // The members of gl_PerVertex need their capabilities only if the shader accesses them.
  void require_used_builtin(const Decorations &decorations);

private:
  void decorate_float_controls(Value v, Id result);
  void require_builtin(BuiltIn builtin);

  const Shader &shader_;
  Requirements &requirements_;
  Module &module_;
};

} // namespace weft::spirv::write
