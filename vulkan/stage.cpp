// Reads a pipeline stage from Vulkan's structures.
#include "vulkan/stage.h"

#include "support/fail.h"

#include <algorithm>

namespace weft::vulkan {

namespace {

template <class T> uint64_t load(const uint8_t *bytes) {
  T number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

// Any other size can only be that of a data constant.
uint64_t scalar_bits(std::span<const uint8_t> data) {
  return data.size() == 1   ? load<uint8_t>(data.data())
         : data.size() == 2 ? load<uint16_t>(data.data())
         : data.size() == 4 ? load<uint32_t>(data.data())
         : data.size() == 8 ? load<uint64_t>(data.data())
                            : 0;
}

} // namespace

const VkPipelineRobustnessCreateInfo *robustness_in(const void *stage_next,
                                                    const void *pipeline_next) {
  for (const void *const chain : {stage_next, pipeline_next}) {
    if (const auto *const info = find_in_chain<VkPipelineRobustnessCreateInfo>(
            chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO))
      return info;
  }
  return nullptr;
}

VkPipelineCreateFlags2 pipeline_flags_of(VkPipelineCreateFlags2 flags, const void *pipeline_next) {
  const auto *const wide = find_in_chain<VkPipelineCreateFlags2CreateInfo>(
      pipeline_next, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
  return wide != nullptr ? wide->flags : flags;
}

std::span<const uint32_t> words_of(const VkShaderModuleCreateInfo &module) {
  if (module.pCode == nullptr || module.codeSize % 4 != 0)
    malformed("a shader module needs code whose size is a multiple of 4");
  return {module.pCode, module.codeSize / 4};
}

Vec<Specialization> specializations_of(Context &context, const VkSpecializationInfo *info) {
  Vec<Specialization> all(context);
  if (info == nullptr || info->mapEntryCount == 0)
    return all;
  if (info->pMapEntries == nullptr || (info->pData == nullptr && info->dataSize != 0))
    malformed("the specialization has a size but no entries or no data");
  const std::span data(static_cast<const uint8_t *>(info->pData), info->dataSize);
  for (const VkSpecializationMapEntry &entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    if (entry.offset > data.size() || entry.size > data.size() - entry.offset)
      malformed("specialization constant ", entry.constantID, " lies outside the ", data.size(),
                " bytes of data");
    const std::span<const uint8_t> bytes = data.subspan(entry.offset, entry.size);
    all.push_back({entry.constantID, scalar_bits(bytes), bytes});
  }
  std::ranges::sort(all, {}, &Specialization::id);
  if (const auto *twice = std::ranges::adjacent_find(all, {}, &Specialization::id);
      twice != all.end())
    malformed("specialization constant ", twice->id, " is given twice");
  return all;
}

StageSelection::StageSelection(Context &context, const VkPipelineShaderStageCreateInfo &info)
    : specializations_(specializations_of(context, info.pSpecializationInfo)) {
  if (info.pName == nullptr)
    malformed("the stage has no entry point name");
  options.entry = info.pName;
  options.stage = stage_of(info.stage);
  options.specializations = specializations_;
}

} // namespace weft::vulkan
