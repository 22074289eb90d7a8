// What a descriptor set layout and a pipeline layout share.
#pragma once

#include "vulkan/api/objects.h"

namespace weft::vulkan {

// Appends the bindings of a create-info, in order of binding and plane, and not yet placed.
// `planes` is as for weft_set_layout_create(); where it is null, each combined image and sampler
// has `default_planes`. Throws Error.
void read_bindings(Vec<LayoutBinding> &bindings, uint32_t set,
                   const VkDescriptorSetLayoutCreateInfo &info, const uint32_t *planes,
                   uint32_t default_planes);
inline constexpr uint32_t most_planes = 3;

// Null if there is none.
const LayoutBinding *find_placed(std::span<const LayoutBinding> placed, uint32_t set,
                                 uint32_t binding, uint32_t plane);
// False, and writes nothing, for null.
bool give_place(const LayoutBinding *binding, WeftPlace *place);
WeftSlotCounts count_slots(std::span<const LayoutBinding> placed, VkShaderStageFlags stages);

} // namespace weft::vulkan
