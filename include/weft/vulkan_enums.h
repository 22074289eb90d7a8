// Converts between Vulkan's stage flags and descriptor types and Weft's. What comes from Vulkan is
// a plain number, since it may be any.
#pragma once

#include <weft/layout.h>

#include <vulkan/vulkan_core.h>

namespace weft::vulkan {

// Leaves out the bits that name no stage of Weft's.
WEFT_API Set<Stage> stages_of(VkShaderStageFlags flags);
// Throws Error unless it is the bit of one known stage.
WEFT_API Stage stage_of(VkShaderStageFlags flag);
WEFT_API VkShaderStageFlagBits flag_of(Stage stage);

WEFT_API std::optional<DescriptorType> find_descriptor_type(uint32_t type);
// Throws Error if it is not known.
WEFT_API DescriptorType descriptor_type_of(uint32_t type);

WEFT_API VkDescriptorType vulkan_type(DescriptorType type);

} // namespace weft::vulkan
