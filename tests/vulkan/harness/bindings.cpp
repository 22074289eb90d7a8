// Descriptor sets, their layouts, and compute pipelines on them.
#include "tests/vulkan/harness/resources.h"

namespace weft::test {

namespace {

constexpr uint32_t descriptors_per_image = 3; // the most that one Y'CbCr image takes

VkShaderStageFlags stages_for(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT ? VK_SHADER_STAGE_FRAGMENT_BIT
                                                     : VK_SHADER_STAGE_ALL;
}

} // namespace

void Bindings::record(VkCommandBuffer commands, VkPipelineBindPoint point) const {
  if (!sets.empty())
    vkCmdBindDescriptorSets(commands, point, layout, 0, static_cast<uint32_t>(sets.size()),
                            sets.data(), 0, nullptr);
}

Bindings Resources::bind(const std::map<eval::Binding, GpuDescriptor> &descriptors) {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
  std::vector<VkDescriptorPoolSize> sizes;
  std::vector<VkSampler> samplers;
  samplers.reserve(descriptors.size());
  for (const auto &[at, descriptor] : descriptors) {
    sets.resize(at.set + 1);
    sizes.push_back({descriptor.type, descriptors_per_image});
    const VkSampler &sampler = samplers.emplace_back(descriptor.sampler);
    if (at.element == 0)
      sets.back().push_back({at.binding, descriptor.type, 0, stages_for(descriptor.type),
                             sampler != VK_NULL_HANDLE ? &sampler : nullptr});
    ++sets.back().back().descriptorCount;
  }

  Bindings bound;
  for (const std::vector<VkDescriptorSetLayoutBinding> &set : sets)
    bound.set_layouts.push_back(make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                      .bindingCount = static_cast<uint32_t>(set.size()),
                                      .pBindings = set.data()}));
  const auto count = static_cast<uint32_t>(sets.size());
  bound.layout = make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                      {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                       .setLayoutCount = count,
                       .pSetLayouts = bound.set_layouts.data()});
  if (count == 0)
    return bound;
  const VkDescriptorSetAllocateInfo wanted = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                              .maxSets = count,
                              .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                              .pPoolSizes = sizes.data()}),
      .descriptorSetCount = count,
      .pSetLayouts = bound.set_layouts.data()};
  bound.sets.resize(count);
  check(vkAllocateDescriptorSets(gpu.device, &wanted, bound.sets.data()));

  for (const auto &[at, descriptor] : descriptors) {
    const VkDescriptorImageInfo image = {descriptor.sampler, descriptor.view,
                                         VK_IMAGE_LAYOUT_GENERAL};
    const VkDescriptorBufferInfo buffer = {descriptor.buffer.handle, 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        nullptr,
                                        bound.sets[at.set],
                                        at.binding,
                                        at.element,
                                        1,
                                        descriptor.type,
                                        &image,
                                        &buffer,
                                        &descriptor.texels};
    if (descriptor.type != VK_DESCRIPTOR_TYPE_SAMPLER)
      vkUpdateDescriptorSets(gpu.device, 1, &write, 0, nullptr);
  }
  return bound;
}

VkPipeline Resources::compute_pipeline(const VkPipelineShaderStageCreateInfo &stage,
                                       VkPipelineLayout layout) {
  const VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return own(pipeline, vkDestroyPipeline);
}

} // namespace weft::test
