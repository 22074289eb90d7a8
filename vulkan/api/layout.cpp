// Makes a pipeline layout from its sets, and says where each stage finds a descriptor.
#include "vulkan/api/set_layout.h"
#include "vulkan/stage.h"

using namespace weft;
using namespace weft::vulkan;

namespace {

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

// Null also if the stage does not see it.
const LayoutBinding *find_for_stage(const WeftLayout &layout, VkShaderStageFlagBits stage,
                                    uint32_t set, uint32_t binding, uint32_t plane) {
  const Set<Stage> stages = stages_of(stage);
  if (!std::has_single_bit(stages.bits))
    return nullptr;
  const LayoutBinding *const found = find_placed(
      layout.of(static_cast<Stage>(std::countr_zero(stages.bits))).bindings, set, binding, plane);
  return found != nullptr && found->stages.has_any(stages) ? found : nullptr;
}

} // namespace

WeftResult weft_layout_create_from_sets(WeftContext *context, uint32_t set_count,
                                        const WeftSetLayout *const *sets,
                                        uint32_t push_constant_range_count,
                                        const VkPushConstantRange *push_constant_ranges,
                                        WeftLayout **layout) {
  return guarded(context, layout, [&] {
    Vec<LayoutBinding> bindings(context->context);
    require_array(sets, set_count, "sets");
    for (uint32_t set = 0; set < set_count; ++set) {
      if (sets[set] == nullptr)
        continue;
      for (LayoutBinding binding : sets[set]->placed) {
        binding.set = set;
        bindings.push_back(binding);
      }
    }
    return make_layout(
        *context, std::move(bindings),
        array_of(push_constant_ranges, push_constant_range_count, "push_constant_ranges"));
  });
}

// A create-info does not say which samplers have a YCbCr conversion, so each has room for one.
WeftResult weft_layout_create(WeftContext *context, uint32_t set_count,
                              const VkDescriptorSetLayoutCreateInfo *const *sets,
                              uint32_t push_constant_range_count,
                              const VkPushConstantRange *push_constant_ranges,
                              WeftLayout **layout) {
  return guarded(context, layout, [&] {
    Vec<LayoutBinding> bindings(context->context);
    require_array(sets, set_count, "sets");
    for (uint32_t set = 0; set < set_count; ++set) {
      if (sets[set] != nullptr)
        read_bindings(bindings, set, *sets[set], nullptr, most_planes);
    }
    return make_layout(
        *context, std::move(bindings),
        array_of(push_constant_ranges, push_constant_range_count, "push_constant_ranges"));
  });
}

void weft_layout_destroy(WeftLayout *layout) { Destroy()(layout); }

// Each stage's row lists all the bindings.
WeftSlotCounts weft_layout_slots(const WeftLayout *layout, VkShaderStageFlags stages) {
  return count_slots(layout->of(Stage::vertex).bindings, stages);
}

bool weft_layout_find(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                      uint32_t binding, WeftPlace *place) {
  return weft_layout_find_plane(layout, stage, set, binding, 0, place);
}

bool weft_layout_find_plane(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                            uint32_t binding, uint32_t plane, WeftPlace *place) {
  return give_place(find_for_stage(*layout, stage, set, binding, plane), place);
}

bool weft_layout_find_mutable(const WeftLayout *layout, VkShaderStageFlagBits stage, uint32_t set,
                              uint32_t binding, VkDescriptorType type, WeftPlace *place) {
  const LayoutBinding *const found = find_for_stage(*layout, stage, set, binding, 0);
  const std::optional<DescriptorType> held = find_descriptor_type(type);
  if (found == nullptr || !held || !found->mutable_types.has(*held))
    return false;
  give_place(found, place);
  place->slot = *held == DescriptorType::sampler ? 0 : found->slot_of(kind_of(*held));
  return true;
}
