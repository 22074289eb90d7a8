// Follows the lives of descriptor set layouts and pipeline layouts.
#include "vulkan/layer/layouts.h"

namespace weft::layer {

std::shared_ptr<const Layout> make_layout(const Device &device,
                                          std::span<const VkDescriptorSetLayout> sets,
                                          std::span<const VkPushConstantRange> push_constants) {
  if (device.translator.driver == nullptr)
    return nullptr;
  std::vector<std::shared_ptr<const SetLayout>> known;
  for (VkDescriptorSetLayout set : sets)
    known.push_back(device.set_layouts.find(set));
  return std::make_shared<Layout>(known, push_constants);
}

VkResult create_set_layout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkDescriptorSetLayout *layout) {
  const auto device = devices().find(dispatch_key(handle));
  if (const VkResult result =
          WEFT_NEXT(*device, vkCreateDescriptorSetLayout)(handle, info, allocator, layout))
    return result;
  return enter_or_destroy(
      [&] {
        if (device->translator.driver != nullptr)
          device->set_layouts.add(*layout, std::make_shared<SetLayout>(*info));
      },
      [&] { WEFT_NEXT(*device, vkDestroyDescriptorSetLayout)(handle, *layout, allocator); });
}

void destroy_set_layout(VkDevice handle, VkDescriptorSetLayout layout,
                        const VkAllocationCallbacks *allocator) {
  const auto device = devices().find(dispatch_key(handle));
  device->set_layouts.take(layout);
  WEFT_NEXT(*device, vkDestroyDescriptorSetLayout)(handle, layout, allocator);
}

VkResult create_pipeline_layout(VkDevice handle, const VkPipelineLayoutCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipelineLayout *layout) {
  const auto device = devices().find(dispatch_key(handle));
  if (const VkResult result =
          WEFT_NEXT(*device, vkCreatePipelineLayout)(handle, info, allocator, layout))
    return result;
  return enter_or_destroy(
      [&] {
        device->pipeline_layouts.add(
            *layout, make_layout(*device, {info->pSetLayouts, info->setLayoutCount},
                                 {info->pPushConstantRanges, info->pushConstantRangeCount}));
      },
      [&] { WEFT_NEXT(*device, vkDestroyPipelineLayout)(handle, *layout, allocator); });
}

void destroy_pipeline_layout(VkDevice handle, VkPipelineLayout layout,
                             const VkAllocationCallbacks *allocator) {
  const auto device = devices().find(dispatch_key(handle));
  device->pipeline_layouts.take(layout);
  WEFT_NEXT(*device, vkDestroyPipelineLayout)(handle, layout, allocator);
}

} // namespace weft::layer
