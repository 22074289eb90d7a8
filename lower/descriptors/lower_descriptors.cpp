// Names textures, samplers and images as the target's hardware does, without a pipeline layout.
//
//   tex(&textures[i])    ->    tex(index=slot, offset=i), or tex(handle=slot + i)
//
// The slots come from the caller's DescriptorMap, or else slots.h numbers the variables in use.
#include "lower/descriptors/name_images.h"

#include <weft/passes.h>
#include <weft/pipeline.h>

namespace weft {

Result<bool> lower_descriptors(Shader &shader, Lowerings rules, const DescriptorMap &map) {
  return attempt([&] { return name_images_by_number(shader, rules, map); });
}

Result<bool> pass::lower_descriptors(Shader &shader, const PipelineOptions &options) {
  return options.target != nullptr &&
         name_images_by_number(shader, options.target->rules, options.descriptors);
}

} // namespace weft
