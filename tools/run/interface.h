// A shader's inputs, outputs and descriptors, under the names that `weft run` gives them.
#pragma once

#include <weft/eval_interface.h>

namespace weft::tools {

// A variable, or one built-in of a block of them.
struct InterfaceItem {
  std::vector<std::string> names; // the first is the one that is printed
  std::vector<eval::IoScalar> scalars;

  size_t scalars_per_vertex() const { return scalars.size() / (scalars.back().slot.vertex + 1); }
};

// A payload is both an input and an output.
std::vector<InterfaceItem> list_inputs(const Shader &shader);
std::vector<InterfaceItem> list_outputs(const Shader &shader);

bool is_descriptor(const Shader &shader, const Variable &variable);
// Its own name, or for an unnamed buffer its block's.
std::string name_of(const Shader &shader, const Variable &variable);
// Null if the shader has no variable at this binding.
const Variable *variable_at(const Shader &shader, const eval::Binding &binding);
// The first variable in this storage, or null.
const Variable *variable_in(const Shader &shader, Storage storage);
// The variable's type without the arrays of descriptors around it.
Type element_type(const Shader &shader, const Variable &variable);

// A file lists the top corners first, and rows count from the shader's origin. This turns the
// number of a corner in either order into the other.
inline size_t listed_corner(const Shader &shader, size_t corner) {
  return shader.has(Mode::origin_lower_left) ? corner ^ 2 : corner;
}

// A member without a name goes by its number.
std::string member_name(const Shader &shader, Type structure, uint32_t index);

// The texel that Image::texel_index() gives this number, in an image of one plane.
TexelAddress address_of_texel(const Image &image, size_t index);

} // namespace weft::tools
