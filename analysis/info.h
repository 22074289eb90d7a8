// The two halves of gather_info() that run no pass.
#pragma once

#include <weft/info.h>

namespace weft {

// Whether inputs and outputs are reached only by location and built-in, from a single function.
bool is_interface_lowered(const Shader &shader);

// For a shader of which that holds. Throws Error.
ShaderInfo gather_lowered_info(const Shader &shader);

void gather_feedback(const Shader &shader, Vec<FeedbackInfo> &outputs);

} // namespace weft
