// Reads a pipeline stage from Vulkan's structures, for the C API and the layer alike.
#pragma once

#include <weft/spirv.h>
#include <weft/vulkan_enums.h>

#include <vulkan/vulkan_core.h>

namespace weft::vulkan {

// The first structure of a type in a pNext chain, or null.
template <class T> const T *find_in_chain(const void *next, VkStructureType type) {
  const auto *link = static_cast<const VkBaseInStructure *>(next);
  while (link != nullptr && link->sType != type)
    link = link->pNext;
  return reinterpret_cast<const T *>(link);
}

// A stage's own robustness goes over its pipeline's. Null if neither chain has any.
const VkPipelineRobustnessCreateInfo *robustness_in(const void *stage_next,
                                                    const void *pipeline_next);
// The wide flags in a pipeline's chain go over those of its create-info.
VkPipelineCreateFlags2 pipeline_flags_of(VkPipelineCreateFlags2 flags, const void *pipeline_next);

// The next two throw Error for a structure that breaks Vulkan's rules.
std::span<const uint32_t> words_of(const VkShaderModuleCreateInfo &module);
// Sorted by id. `info` may be null, and must outlive the result.
Vec<Specialization> specializations_of(Context &context, const VkSpecializationInfo *info);

// A stage's entry point and specialization, as read_spirv() takes them. Throws Error.
class StageSelection {
public:
  StageSelection(Context &context, const VkPipelineShaderStageCreateInfo &info);

  ReadOptions options;

private:
  Vec<Specialization> specializations_;
};

} // namespace weft::vulkan
