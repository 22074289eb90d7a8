// What a driver needs to know of an OpenGL shader's uniforms and bindings. docs/reference/opengl.md
// is the manual.
#pragma once

#include <weft/shader.h>

namespace weft {

// A uniform outside any block. It lies in the push constants, with each scalar aligned to its own
// size, and a word for a boolean.
struct LooseUniform {
  Value variable; // a block whose one member is the uniform
  std::string_view name;
  std::optional<uint32_t> location;
  Type type;
  uint32_t offset; // in bytes
  uint32_t size;
};
// The names hold until the shader gains another.
WEFT_API Vec<LooseUniform> loose_uniforms(const Shader &shader);

// The words that start at the uniform's offset until the application sets it. There are none if it
// has no initializer, and it is then zero.
WEFT_API Vec<uint32_t> initial_words(const Shader &shader, const LooseUniform &uniform);

// The set that keeps the variable's kind of binding apart from the others: 0 for uniform buffers,
// 1 for storage buffers, 2 for textures, 3 for images and 4 for atomic counters.
WEFT_API uint32_t opengl_set(const Shader &shader, Value variable);

} // namespace weft
