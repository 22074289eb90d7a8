// The tables of Vulkan's stage flags and descriptor types.
#include <weft/vulkan_enums.h>

#include "support/fail.h"

#include <algorithm>

namespace weft::vulkan {

namespace {

// In the order of Stage.
constexpr VkShaderStageFlagBits stage_flags[count_of<Stage>] = {
    VK_SHADER_STAGE_VERTEX_BIT,
    VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
    VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
    VK_SHADER_STAGE_GEOMETRY_BIT,
    VK_SHADER_STAGE_FRAGMENT_BIT,
    VK_SHADER_STAGE_COMPUTE_BIT,
    VK_SHADER_STAGE_TASK_BIT_EXT,
    VK_SHADER_STAGE_MESH_BIT_EXT,
    VK_SHADER_STAGE_RAYGEN_BIT_KHR,
    VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
    VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
    VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
    VK_SHADER_STAGE_MISS_BIT_KHR,
    VK_SHADER_STAGE_CALLABLE_BIT_KHR};

// In the order of DescriptorType.
constexpr VkDescriptorType vulkan_types[count_of<DescriptorType>] = {
    VK_DESCRIPTOR_TYPE_SAMPLER,
    VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
    VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
    VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC,
    VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
    VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK,
    VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
    VK_DESCRIPTOR_TYPE_MUTABLE_EXT,
    VK_DESCRIPTOR_TYPE_TENSOR_ARM};

} // namespace

Set<Stage> stages_of(VkShaderStageFlags flags) {
  Set<Stage> stages;
  for (uint32_t i = 0; i < count_of<Stage>; ++i) {
    if ((flags & stage_flags[i]) != 0)
      stages |= static_cast<Stage>(i);
  }
  return stages;
}

VkShaderStageFlagBits flag_of(Stage stage) { return stage_flags[static_cast<size_t>(stage)]; }

Stage stage_of(VkShaderStageFlags flag) {
  const auto *const found = std::ranges::find(stage_flags, flag);
  if (found == std::end(stage_flags))
    unsupported("the stage flag ", flag, " is not one known stage");
  return static_cast<Stage>(found - stage_flags);
}

std::optional<DescriptorType> find_descriptor_type(uint32_t type) {
  if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_NV)
    return DescriptorType::acceleration_structure;
  if (type == VK_DESCRIPTOR_TYPE_SAMPLE_WEIGHT_IMAGE_QCOM ||
      type == VK_DESCRIPTOR_TYPE_BLOCK_MATCH_IMAGE_QCOM)
    return DescriptorType::sampled_image;
  const auto *const found = std::ranges::find(vulkan_types, type);
  if (found == std::end(vulkan_types))
    return std::nullopt;
  return static_cast<DescriptorType>(found - vulkan_types);
}

DescriptorType descriptor_type_of(uint32_t type) {
  const std::optional<DescriptorType> found = find_descriptor_type(type);
  if (!found)
    unsupported("descriptor type ", type, " is not known");
  return *found;
}

VkDescriptorType vulkan_type(DescriptorType type) {
  return vulkan_types[static_cast<size_t>(type)];
}

} // namespace weft::vulkan
