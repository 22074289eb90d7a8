// Finds the binding that an instruction names, and its state, before or after descriptor lowering.
#pragma once

#include <weft/op_properties.h>
#include <weft/resources.h>

namespace weft {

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
