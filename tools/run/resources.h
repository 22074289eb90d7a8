// The buffers, images and samplers of a file of inputs.
#pragma once

#include "tools/run/interface.h"
#include "tools/run/json_values.h"

#include <weft/opengl.h>

namespace weft::tools {

using Bytes = std::vector<uint8_t>;
inline constexpr uint64_t most_bytes = 1U << 28; // of one buffer or image

// Runs of scalars, one after the other: [{"f32": [1, 2]}, {"u32": 3}].
Bytes raw_bytes(const Node &node);
// The same as "data", or a "value" of the variable's block. The variable may be null.
Bytes read_bytes(const Node &node, const Shader &shader, const Variable *variable);
// The push constants of an OpenGL shader: the loose uniforms that `given` names, if there is one,
// and the initial values of the others.
Bytes read_uniforms(const std::optional<Node> &given, const Shader &shader);
// The name by which a file of inputs knows a loose uniform.
std::string name_of(const LooseUniform &uniform);
eval::BufferPosition position_of(const Shader &shader, const LooseUniform &uniform);
// `type` is the variable's, and gives the defaults.
Image read_image(const Node &node, Type type, const std::string &folder);
Sampler read_sampler(const Node &node);

} // namespace weft::tools
