// The rewrite that lower_descriptors and apply_layout share.
#pragma once

#include <weft/target.h>

namespace weft {

// Makes texture and image instructions name their descriptors by the slots or the handles that
// `map` gives, as `rules` ask. Returns whether it changed the shader, and throws Error.
bool name_images_by_number(Shader &shader, Lowerings rules, const DescriptorMap &map);

} // namespace weft
