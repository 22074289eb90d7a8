// The rewrite that lower_descriptors and apply_layout share.
#pragma once

#include "lower/descriptors/descriptor_use.h"

#include <weft/target.h>

namespace weft {

class DescriptorFinder {
public:
  virtual DescriptorPlace find(Builder &b, const DescriptorUse &use) const = 0;

protected:
  ~DescriptorFinder() = default;
};

inline bool may_name_images(const Shader &shader) {
  return shader.may_have(Trait::texture) || shader.may_have(Trait::image);
}

// Makes texture and image instructions name their descriptors by the slots or the handles that
// `finder` gives. `rules` say which of the two kinds of instruction. Returns whether it changed the
// shader, and throws Error.
bool name_images_by_number(Shader &shader, Lowerings rules, const DescriptorFinder &finder);

} // namespace weft
