// The part of a target's limits that has to be checked again once its rules have run.
#pragma once

#include <weft/target.h>

namespace weft {

// Throws Error if the shader names more textures or samplers than the hardware has.
void check_descriptor_counts(const Shader &shader, const Target &target);

} // namespace weft
