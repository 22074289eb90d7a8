// Finds out which descriptor an instruction names, before or after descriptor lowering.
#pragma once

#include <weft/op_properties.h>
#include <weft/target.h>
#include <weft/texture.h>

namespace weft {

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
DescriptorPath follow(const Shader &shader, Value pointer);

// The descriptors in a value of this type; 0 for a runtime array.
uint32_t descriptor_count(const Shader &shader, Type type);

DescriptorAddress address_of(const Shader &shader, Value variable);
inline uint32_t plane_of(const Shader &shader, Value variable) {
  return shader.variable(variable).decorations.get(Decoration::plane);
}

// Whether the target has the shader check a fetch or an image access with these attributes.
bool checks_bounds(const Target &target, Attrs attrs);
bool lacks_alpha(const TextureState &state);

struct Binding {
  DescriptorAddress address; // the element is `any_element` for a dynamic index
  uint32_t length = 0;       // of the array, or 0 where that is not known
};
std::optional<Binding> find_binding(const Shader &shader, const Texture &texture,
                                    const DescriptorSources &sources);

// The state of the instruction's texture and sampler together.
TextureState find_state(const Shader &shader, const Texture &texture, const Target &target);

} // namespace weft
