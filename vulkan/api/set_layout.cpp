// Makes a descriptor set layout from its create-info, and says where its descriptors lie.
#include "vulkan/api/set_layout.h"

#include "vulkan/stage.h"

#include <weft/resources.h>

#include <tuple>

namespace weft::vulkan {

namespace {

auto key_of(const LayoutBinding &it) { return std::tuple(it.set, it.binding, it.plane); }

Set<DescriptorType> mutable_types_of(const VkDescriptorSetLayoutCreateInfo &info, uint32_t index) {
  const auto *const lists = find_in_chain<VkMutableDescriptorTypeCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
  Set<DescriptorType> types;
  if (lists == nullptr || index >= lists->mutableDescriptorTypeListCount)
    return types;
  const VkMutableDescriptorTypeListEXT &list =
      array_of(lists->pMutableDescriptorTypeLists, index + 1, "pMutableDescriptorTypeLists")[index];
  for (const VkDescriptorType type :
       array_of(list.pDescriptorTypes, list.descriptorTypeCount, "pDescriptorTypes"))
    types |= descriptor_type_of(type);
  return types;
}

std::optional<uint32_t> variable_binding_of(const VkDescriptorSetLayoutCreateInfo &info) {
  const auto *const chained = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  if (chained == nullptr)
    return std::nullopt;
  const std::span flags = array_of(
      chained->pBindingFlags, std::min(chained->bindingCount, info.bindingCount), "pBindingFlags");
  for (size_t i = 0; i < flags.size(); ++i) {
    if ((flags[i] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0)
      return info.pBindings[i].binding;
  }
  return std::nullopt;
}

// Every binding takes slots, whichever stages see it.
void place_for_all_stages(Vec<LayoutBinding> &bindings) {
  Vec<Set<Stage>> stages(bindings.context());
  for (LayoutBinding &binding : bindings)
    stages.push_back(std::exchange(binding.stages, {}));
  place_bindings(bindings, Stage::vertex).value(); // they are in order already, so none moves
  for (uint32_t i = 0; i < bindings.size(); ++i)
    bindings[i].stages = stages[i];
}

} // namespace

void read_bindings(Vec<LayoutBinding> &bindings, uint32_t set,
                   const VkDescriptorSetLayoutCreateInfo &info, const uint32_t *planes,
                   uint32_t default_planes) {
  const uint32_t start = bindings.size();
  require_array(info.pBindings, info.bindingCount, "pBindings");
  for (uint32_t i = 0; i < info.bindingCount; ++i) {
    // Vulkan reserves a binding without descriptors, and ignores its other members.
    const VkDescriptorSetLayoutBinding &given = info.pBindings[i];
    if (given.descriptorCount == 0)
      continue;
    const Set<Stage> stages = stages_of(given.stageFlags);
    const DescriptorType type = descriptor_type_of(given.descriptorType);
    const bool has_samplers = type <= DescriptorType::combined_image_sampler;
    // An empty set would mean every stage, so it holds a bit that is no stage's.
    LayoutBinding binding{set,
                          given.binding,
                          type,
                          given.descriptorCount,
                          has_samplers && given.pImmutableSamplers != nullptr,
                          stages.empty() ? Set<Stage>(1U << 31) : stages};
    if (type == DescriptorType::mutable_)
      binding.mutable_types = mutable_types_of(info, i);
    uint32_t plane_count = 1;
    if (type == DescriptorType::combined_image_sampler)
      plane_count = planes != nullptr ? std::max(planes[i], 1U) : default_planes;
    if (plane_count > most_planes)
      malformed("binding ", given.binding, " cannot have ", plane_count, " planes");
    for (; binding.plane < plane_count; ++binding.plane)
      bindings.push_back(binding);
  }
  const std::span added(bindings.begin() + start, bindings.end());
  std::ranges::sort(added, {}, key_of);
  if (const auto twice = std::ranges::adjacent_find(added, {}, key_of); twice != added.end())
    malformed("a set layout has binding ", twice->binding, " twice");
}

const LayoutBinding *find_placed(std::span<const LayoutBinding> placed, uint32_t set,
                                 uint32_t binding, uint32_t plane) {
  const auto found = std::ranges::equal_range(placed, std::tuple(set, binding, plane), {}, key_of);
  return found.empty() ? nullptr : found.data();
}

bool give_place(const LayoutBinding *binding, WeftPlace *place) {
  if (binding != nullptr)
    *place = {binding->slot, binding->sampler_slot, binding->offset, binding->stride,
              binding->table_entry};
  return binding != nullptr;
}

WeftSlotCounts count_slots(std::span<const LayoutBinding> placed, VkShaderStageFlags stages) {
  WeftSlotCounts counts = {};
  const Set<Stage> wanted = stages_of(stages);
  for (const LayoutBinding &binding : placed) {
    if (stages != VK_SHADER_STAGE_ALL && !binding.stages.has_any(wanted))
      continue;
    counts.images += binding.slot_count(DescriptorKind::image);
    counts.samplers += binding.slot_count(DescriptorKind::sampler);
    counts.uniform_buffers += binding.slot_count(DescriptorKind::uniform_buffer);
    counts.storage_buffers += binding.slot_count(DescriptorKind::storage_buffer);
    counts.acceleration_structures += binding.slot_count(DescriptorKind::acceleration_structure);
    counts.dynamic_buffers += is_dynamic(binding.type) ? binding.count : 0;
    counts.immutable_samplers += binding.immutable_samplers ? binding.count : 0;
  }
  return counts;
}

} // namespace weft::vulkan

using namespace weft;
using namespace weft::vulkan;

WeftResult weft_set_layout_create(WeftContext *context, const VkDescriptorSetLayoutCreateInfo *info,
                                  const uint32_t *planes, WeftSetLayout **set) {
  return guarded(context, set, [&] {
    auto made = create<WeftSetLayout>(context->callbacks);
    read_bindings(made->placed, 0, *info, planes, 1);
    const std::optional<uint32_t> variable_binding = variable_binding_of(*info);
    for (LayoutBinding &binding : made->placed)
      binding.has_variable_count = binding.binding == variable_binding;
    place_for_all_stages(made->placed);
    made->context.trim();
    return made.release();
  });
}

void weft_set_layout_destroy(WeftSetLayout *set) { Destroy()(set); }

uint32_t weft_set_layout_size(const WeftSetLayout *set, uint32_t variable_count) {
  uint32_t size = 0;
  for (const LayoutBinding &it : set->placed) {
    const uint32_t count = it.has_variable_count ? std::min(it.count, variable_count) : it.count;
    size = std::max(size, it.offset + count * it.stride);
  }
  return size;
}

WeftSlotCounts weft_set_layout_slots(const WeftSetLayout *set, VkShaderStageFlags stages) {
  return count_slots(set->placed, stages);
}

bool weft_set_layout_find(const WeftSetLayout *set, uint32_t binding, uint32_t plane,
                          WeftPlace *place) {
  return give_place(find_placed(set->placed, 0, binding, plane), place);
}
