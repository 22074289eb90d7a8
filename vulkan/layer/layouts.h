// The entry points that keep the application's layouts, for the back-end mode.
#pragma once

#include "vulkan/layer/device.h"

namespace weft::layer {

// Null unless the device is in back-end mode.
std::shared_ptr<const Layout> make_layout(const Device &device,
                                          std::span<const VkDescriptorSetLayout> sets,
                                          std::span<const VkPushConstantRange> push_constants);

VKAPI_ATTR VkResult VKAPI_CALL create_set_layout(VkDevice handle,
                                                 const VkDescriptorSetLayoutCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkDescriptorSetLayout *layout);
VKAPI_ATTR void VKAPI_CALL destroy_set_layout(VkDevice handle, VkDescriptorSetLayout layout,
                                              const VkAllocationCallbacks *allocator);
VKAPI_ATTR VkResult VKAPI_CALL create_pipeline_layout(VkDevice handle,
                                                      const VkPipelineLayoutCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkPipelineLayout *layout);
VKAPI_ATTR void VKAPI_CALL destroy_pipeline_layout(VkDevice handle, VkPipelineLayout layout,
                                                   const VkAllocationCallbacks *allocator);

} // namespace weft::layer
