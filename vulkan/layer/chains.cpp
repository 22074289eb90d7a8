// The sizes of the structures that can extend a stage or a pipeline, and copying them.
#include "vulkan/layer/chains.h"

#include "vulkan/stage.h"

#include <algorithm>
#include <cstring>

namespace weft::layer {

namespace {

constexpr std::pair<VkStructureType, size_t> sizes[] = {
    // Beside a stage's code.
    {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
     sizeof(VkPipelineShaderStageRequiredSubgroupSizeCreateInfo)},
    {VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO, sizeof(VkPipelineRobustnessCreateInfo)},
    {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, sizeof(VkDebugUtilsObjectNameInfoEXT)},
    {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, sizeof(VkValidationFeaturesEXT)},
    {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT,
     sizeof(VkPipelineShaderStageModuleIdentifierCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT,
     sizeof(VkShaderModuleValidationCacheCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT,
     sizeof(VkShaderDescriptorSetAndBindingMappingInfoEXT)},
    // Beside a pipeline's flags.
    {VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
     sizeof(VkPipelineCreationFeedbackCreateInfo)},
    {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, sizeof(VkPipelineRenderingCreateInfo)},
    {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_LOCATION_INFO,
     sizeof(VkRenderingAttachmentLocationInfo)},
    {VK_STRUCTURE_TYPE_RENDERING_INPUT_ATTACHMENT_INDEX_INFO,
     sizeof(VkRenderingInputAttachmentIndexInfo)},
    {VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, sizeof(VkPipelineBinaryInfoKHR)},
    {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, sizeof(VkPipelineLibraryCreateInfoKHR)},
    {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
     sizeof(VkGraphicsPipelineLibraryCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
     sizeof(VkPipelineFragmentShadingRateStateCreateInfoKHR)},
    {VK_STRUCTURE_TYPE_PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT,
     sizeof(VkPipelineDiscardRectangleStateCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_ATTACHMENT_SAMPLE_COUNT_INFO_AMD, sizeof(VkAttachmentSampleCountInfoAMD)},
    {VK_STRUCTURE_TYPE_PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD,
     sizeof(VkPipelineCompilerControlCreateInfoAMD)},
    {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV,
     sizeof(VkGraphicsPipelineShaderGroupsCreateInfoNV)},
    {VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_ENUM_STATE_CREATE_INFO_NV,
     sizeof(VkPipelineFragmentShadingRateEnumStateCreateInfoNV)},
    {VK_STRUCTURE_TYPE_PIPELINE_REPRESENTATIVE_FRAGMENT_TEST_STATE_CREATE_INFO_NV,
     sizeof(VkPipelineRepresentativeFragmentTestStateCreateInfoNV)},
    {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_INDIRECT_BUFFER_INFO_NV,
     sizeof(VkComputePipelineIndirectBufferInfoNV)},
    {VK_STRUCTURE_TYPE_MULTIVIEW_PER_VIEW_ATTRIBUTES_INFO_NVX,
     sizeof(VkMultiviewPerViewAttributesInfoNVX)},
};

} // namespace

std::optional<const void *> ChainEditor::without(const void *chain, VkStructureType type) {
  const auto *const unwanted = vulkan::find_in_chain<VkBaseInStructure>(chain, type);
  if (unwanted == nullptr)
    return chain;
  const void *rest = unwanted->pNext;
  for (const auto *link = static_cast<const VkBaseInStructure *>(chain); link != unwanted;
       link = link->pNext) {
    const auto *const known =
        std::ranges::find(sizes, link->sType, &std::pair<VkStructureType, size_t>::first);
    if (known == std::end(sizes))
      return std::nullopt;
    std::vector<std::byte> &copy = links_.emplace_back(known->second);
    std::memcpy(copy.data(), link, copy.size());
    std::memcpy(copy.data() + offsetof(VkBaseInStructure, pNext), static_cast<void *>(&rest),
                sizeof rest);
    rest = copy.data();
  }
  return rest;
}

} // namespace weft::layer
