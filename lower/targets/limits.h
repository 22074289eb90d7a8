// The parts of a target's limits that later passes check again, for what they add to a shader.
#pragma once

#include <weft/target.h>

namespace weft {

// Throws Error if the hardware lacks the feature.
void require(const Target &target, Feature feature);

// Throws Error if a plane's slot is past the hardware's last. Vulkan's limits on a layout keep the
// other slots in range, but not the room that a layout holds for planes.
void check_plane_slots(const Shader &shader, const Target &target);

// Throws Error if the shader names more textures or samplers than the hardware has.
void check_descriptor_counts(const Shader &shader, const Target &target);

} // namespace weft
