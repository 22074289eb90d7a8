// Makes a pipeline layout from Vulkan's descriptor set layouts.
#include "support/fail.h"
#include "vulkan/api/objects.h"
#include "vulkan/stage.h"

#include <algorithm>
#include <tuple>

namespace weft::vulkan {

namespace {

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
    VK_DESCRIPTOR_TYPE_MUTABLE_EXT};

DescriptorType type_of(VkDescriptorType type) {
  if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_NV)
    return DescriptorType::acceleration_structure;
  const auto *const found = std::ranges::find(vulkan_types, type);
  if (found == std::end(vulkan_types))
    unsupported("descriptor type ", static_cast<uint32_t>(type), " is not known");
  return static_cast<DescriptorType>(found - vulkan_types);
}

auto key_of(const LayoutBinding &it) { return std::tuple(it.set, it.binding, it.plane); }

using PlaneCounts = std::optional<std::span<const WeftPlanes>>;

// A create-info does not say which samplers have a YCbCr conversion. Unless the driver does, each
// has room for one.
uint32_t planes_of(const LayoutBinding &binding, PlaneCounts counts) {
  constexpr uint32_t most_planes = 3;
  if (binding.type != DescriptorType::combined_image_sampler)
    return 1;
  if (!counts)
    return most_planes;
  const auto found = std::ranges::find_if(*counts, [&](const WeftPlanes &it) {
    return it.set == binding.set && it.binding == binding.binding;
  });
  if (found == counts->end())
    return 1;
  if (found->count == 0 || found->count > most_planes)
    malformed("set ", binding.set, " binding ", binding.binding, " cannot have ", found->count,
              " planes");
  return found->count;
}

Vec<LayoutBinding> read_bindings(Context &context,
                                 std::span<const VkDescriptorSetLayoutCreateInfo *const> sets,
                                 PlaneCounts plane_counts) {
  Vec<LayoutBinding> bindings(context);
  for (uint32_t set = 0; set < sets.size(); ++set) {
    if (sets[set] == nullptr)
      continue;
    for (const VkDescriptorSetLayoutBinding &given :
         array_of(sets[set]->pBindings, sets[set]->bindingCount, "pBindings")) {
      // Vulkan reserves a binding without descriptors, and ignores its other members.
      const Set<Stage> stages = stages_of(given.stageFlags);
      if (given.descriptorCount == 0)
        continue;
      const DescriptorType type = type_of(given.descriptorType);
      const bool has_samplers = type <= DescriptorType::combined_image_sampler;
      // An empty set would mean every stage, so it holds a bit that is no stage's.
      LayoutBinding binding{set,
                            given.binding,
                            type,
                            given.descriptorCount,
                            has_samplers && given.pImmutableSamplers != nullptr,
                            stages.empty() ? Set<Stage>(1U << 31) : stages};
      for (const uint32_t planes = planes_of(binding, plane_counts); binding.plane < planes;
           ++binding.plane)
        bindings.push_back(binding);
    }
  }
  std::ranges::sort(bindings, {}, key_of);
  if (const auto *twice = std::ranges::adjacent_find(bindings, {}, key_of); twice != bindings.end())
    malformed("set ", twice->set, " has binding ", twice->binding, " twice");
  return bindings;
}

WeftLayout *make_layout(WeftContext &context, Vec<LayoutBinding> bindings,
                        std::span<const VkPushConstantRange> ranges) {
  auto made = create<WeftLayout>(context.callbacks);
  made->placed.reserve(size_t{bindings.size()} * count_of<Stage>);
  for (uint32_t row = 0; row < count_of<Stage>; ++row) {
    const auto stage = static_cast<Stage>(row);
    place_bindings(bindings, stage).value();
    made->placed.append(bindings);
    for (const VkPushConstantRange &range : ranges) {
      if (range.size > UINT32_MAX - range.offset)
        malformed("a push-constant range ends past 2^32");
      if (stages_of(range.stageFlags).has(stage))
        made->push_constant_bytes[row] =
            std::max(made->push_constant_bytes[row], range.offset + range.size);
    }
  }
  return made.release();
}

} // namespace

VkDescriptorType vulkan_type(DescriptorType type) {
  return vulkan_types[static_cast<size_t>(type)];
}

} // namespace weft::vulkan

using namespace weft;
using namespace weft::vulkan;

WeftResult weft_layout_create(WeftContext *context, uint32_t set_count,
                              const VkDescriptorSetLayoutCreateInfo *const *sets,
                              uint32_t push_constant_range_count,
                              const VkPushConstantRange *push_constant_ranges,
                              WeftLayout **layout) {
  return guarded(context, layout, [&] {
    return make_layout(
        *context, read_bindings(context->context, array_of(sets, set_count, "sets"), {}),
        array_of(push_constant_ranges, push_constant_range_count, "push_constant_ranges"));
  });
}

WeftResult weft_layout_create_with_planes(WeftContext *context, uint32_t set_count,
                                          const VkDescriptorSetLayoutCreateInfo *const *sets,
                                          uint32_t push_constant_range_count,
                                          const VkPushConstantRange *push_constant_ranges,
                                          uint32_t planes_count, const WeftPlanes *planes,
                                          WeftLayout **layout) {
  return guarded(context, layout, [&] {
    return make_layout(
        *context,
        read_bindings(context->context, array_of(sets, set_count, "sets"),
                      array_of(planes, planes_count, "planes")),
        array_of(push_constant_ranges, push_constant_range_count, "push_constant_ranges"));
  });
}

void weft_layout_destroy(WeftLayout *layout) { Destroy()(layout); }

bool weft_layout_find(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                      uint32_t binding, WeftPlace *place) {
  return weft_layout_find_plane(layout, stage, set, binding, 0, place);
}

bool weft_layout_find_plane(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                            uint32_t binding, uint32_t plane, WeftPlace *place) {
  const Set<Stage> stages = stages_of(stage);
  if (!std::has_single_bit(stages.bits))
    return false;
  const std::span all = layout->of(static_cast<Stage>(std::countr_zero(stages.bits))).bindings;
  const auto found = std::ranges::equal_range(all, std::tuple(set, binding, plane), {}, key_of);
  if (found.empty() || !found[0].stages.has_any(stages))
    return false;
  *place = {found[0].slot, found[0].sampler_slot, found[0].offset, found[0].stride,
            found[0].table_entry};
  return true;
}
