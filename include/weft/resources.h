// What a descriptor variable asks of its binding, which instructions name it, and how.
#pragma once

#include <weft/layout.h>
#include <weft/target.h>
#include <weft/texture.h>

namespace weft {

// Whether the variable has a set and a binding, as a descriptor heap does not.
WEFT_API bool is_resource(const Shader &shader, const Variable &variable);

// Whether the variable is one of the two descriptor heaps.
inline bool is_heap(const Variable &variable) {
  const std::optional<BuiltIn> builtin = variable.decorations.builtin();
  return builtin == BuiltIn::sampler_heap || builtin == BuiltIn::resource_heap;
}

// Whether the instruction names a descriptor by its byte offset into a heap.
inline bool names_heap_offset(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::load_descriptor)
    return shader.get(v, attr::table) == Table::heap;
  if (is_texture_op(op))
    return shader.get(v, attr::in_heap) || shader.get(v, attr::sampler_in_heap);
  return (is_image_op(op) || takes_buffer_slot(op) || op == Op::buffer_at) &&
         shader.get(v, attr::in_heap);
}

// The most specific type that the shader can tell: never a dynamic buffer or an inline block.
WEFT_API DescriptorType resource_type(const Shader &shader, Value variable);

// Bytes of a set's memory.
inline constexpr uint32_t handle_bytes = 4;
inline constexpr uint32_t buffer_descriptor_bytes = 16;

constexpr bool is_dynamic(DescriptorType type) {
  return type == DescriptorType::uniform_buffer_dynamic ||
         type == DescriptorType::storage_buffer_dynamic;
}

// The sources that name a texture, or those that name a sampler.
struct DescriptorSources {
  SlotKind kind;
  Source deref, index, offset, count, handle, binding;
  Field<bool> non_uniform;
};
inline constexpr DescriptorSources texture_sources = {
    SlotKind::texture,     Source::texture_deref,  Source::texture_index,   Source::texture_offset,
    Source::texture_count, Source::texture_handle, Source::texture_binding, attr::non_uniform};
inline constexpr DescriptorSources sampler_sources = {
    SlotKind::sampler,       Source::sampler_deref,    Source::sampler_index,
    Source::sampler_offset,  Source::sampler_count,    Source::sampler_handle,
    Source::sampler_binding, attr::sampler_non_uniform};

// Where a chain of derefs leads.
struct DescriptorPath {
  Value variable;       // none for a descriptor in a heap, or behind a param or a select
  uint32_t element = 0; // the constant part of the index
  bool dynamic = false;
  bool non_uniform = false;
};
WEFT_API DescriptorPath trace_descriptor(const Shader &shader, Value pointer);

// The descriptors in a value of this type; 0 for a runtime array.
WEFT_API uint32_t descriptor_count(const Shader &shader, Type type);

WEFT_API DescriptorAddress descriptor_address_of(const Shader &shader, Value variable);
inline uint32_t plane_of(const Shader &shader, Value variable) {
  return shader.variable(variable).decorations.get(Decoration::plane);
}

// For each variable, by its index, what the instructions that reach it do with it.
WEFT_API Vec<Set<Use>> find_uses(const Shader &shader);

} // namespace weft
