// What a descriptor variable asks of its binding, and how the shader uses it.
#pragma once

#include <weft/driver.h>

namespace weft {

// Whether the variable has a set and a binding, as a descriptor heap does not.
bool is_resource(const Shader &shader, const Variable &variable);

// The most specific type that the shader can tell: never a dynamic buffer or an inline block.
DescriptorType resource_type(const Shader &shader, Value variable);

// Bytes of a set's memory.
inline constexpr uint32_t handle_bytes = 4;
inline constexpr uint32_t buffer_descriptor_bytes = 16;

constexpr bool is_dynamic(DescriptorType type) {
  return type == DescriptorType::uniform_buffer_dynamic ||
         type == DescriptorType::storage_buffer_dynamic;
}

// For each variable, by its index, what the instructions that reach it do with it.
Vec<Set<Use>> find_uses(const Shader &shader);
// Keeps that in Decoration::uses, for when the derefs are gone.
void record_uses(Shader &shader);

} // namespace weft
