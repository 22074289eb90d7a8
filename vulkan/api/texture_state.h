// The state of textures, from the create-infos of their views, samplers and YCbCr conversions.
#pragma once

#include <weft/layout.h>
#include <weft/target.h>
#include <weft/weft.h>

namespace weft::vulkan {

// Answers a target's state callbacks. The entries and the layout's bindings must outlive it.
class TextureStates {
public:
  TextureStates(Context &context, std::span<const WeftTextureState> entries,
                std::span<const LayoutBinding> layout);

  // Changes `state` by the binding's entries, and then by the element's.
  void apply(DescriptorAddress address, TextureState &state) const;
  // Those that have an entry of their own, in order.
  std::span<const DescriptorAddress> elements() const { return elements_; }

private:
  bool lists_whole_array(DescriptorAddress address) const;

  Vec<const WeftTextureState *> entries_; // by address, and then as they were given
  Vec<DescriptorAddress> elements_;
  std::span<const LayoutBinding> layout_;
};

} // namespace weft::vulkan
