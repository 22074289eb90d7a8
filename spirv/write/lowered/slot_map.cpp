// The ranges of slots, and the variables that stand for them.
#include "spirv/write/lowered/slot_map.h"

#include "support/fail.h"

#include <weft/op_properties.h>

#include <algorithm>
#include <tuple>

namespace weft::spirv::write {

namespace {

template <class T> std::pair<uint32_t, uint32_t> set_and_binding(const T &it) {
  return {it.set, it.binding};
}

auto kind_and_slot(const SlotRange *range) {
  return std::pair(slot_kind_of(range->type), uint64_t{range->first_slot});
}

Storage storage_of(DescriptorType type) {
  return type == DescriptorType::uniform_buffer   ? Storage::uniform
         : type == DescriptorType::storage_buffer ? Storage::storage
                                                  : Storage::descriptor;
}

} // namespace

std::optional<DescriptorKind> slot_kind_of(DescriptorType type) {
  switch (type) {
  case DescriptorType::storage_image:
  case DescriptorType::storage_texel_buffer:
  case DescriptorType::input_attachment:
    return DescriptorKind::image;
  case DescriptorType::uniform_buffer:
    return DescriptorKind::uniform_buffer;
  case DescriptorType::storage_buffer:
    return DescriptorKind::storage_buffer;
  case DescriptorType::acceleration_structure:
    return DescriptorKind::acceleration_structure;
  default:
    return std::nullopt;
  }
}

SlotMap::SlotMap(Shader &shader, const ShaderInfo &info,
                 const std::optional<PipelineLayout> &layout)
    : shader_(shader), ranges_(shader.context()), by_slot_(shader.context()),
      views_(shader.context(), 1) {
  for (const BindingInfo &binding : info.bindings)
    add_range(binding, layout);
  for (SlotRange &range : ranges_) {
    if (slot_kind_of(range.type) &&
        shader.variable(range.variable).decorations.has(Decoration::slot))
      by_slot_.push_back(&range);
  }
  std::ranges::sort(by_slot_, {},
                    [](const SlotRange *range) { return std::pair(kind_and_slot(range), range); });
}

void SlotMap::add_range(const BindingInfo &binding, const std::optional<PipelineLayout> &layout) {
  const Decorations &recorded = shader_.variable(binding.variable).decorations;
  if (recorded.has(Decoration::plane))
    unsupported("SPIR-V cannot sample one plane of an image");
  SlotRange range{binding.set,
                  binding.binding,
                  binding.type,
                  binding.count,
                  binding.uses,
                  binding.variable,
                  recorded.get(Decoration::slot),
                  recorded.get(Decoration::sampler_slot)};
  if (layout) {
    const auto placed = std::ranges::equal_range(layout->bindings, set_and_binding(binding), {},
                                                 set_and_binding<LayoutBinding>);
    if (placed.empty())
      malformed("set ", binding.set, " binding ", binding.binding,
                " is not in the pipeline layout");
    range.first_slot = placed.front().slot_of(kind_of(binding.type));
    range.first_sampler_slot = placed.front().sampler_slot;
  }
  // A buffer is only bytes by now, so all the variables on its binding become one range.
  SlotRange *const previous = ranges_.empty() ? nullptr : &ranges_.back();
  if (previous == nullptr || set_and_binding(*previous) != set_and_binding(range) ||
      previous->type != range.type || storage_of(range.type) == Storage::descriptor)
    return ranges_.push_back(range);
  previous->uses |= range.uses;
  previous->count =
      std::min(previous->count, range.count) == 0 ? 0 : std::max(previous->count, range.count);
}

std::span<SlotRange> SlotMap::ranges_of(uint32_t set, uint32_t binding) {
  const auto found =
      std::ranges::equal_range(ranges_, std::pair(set, binding), {}, set_and_binding<SlotRange>);
  shader_.charge_budget(found.size());
  return {found.begin(), found.end()};
}

// The ranges that start last at or before `slot`.
std::span<SlotRange *const> SlotMap::aliases_at(DescriptorKind kind, uint64_t slot) const {
  SlotRange *const *const past =
      std::ranges::upper_bound(by_slot_, std::pair(std::optional(kind), slot), {}, kind_and_slot);
  if (past == by_slot_.begin())
    return {};
  return {std::ranges::lower_bound(by_slot_, kind_and_slot(past[-1]), {}, kind_and_slot), past};
}

Value SlotMap::view(SlotRange &range, Type type) {
  size_t steps = 0;
  uint32_t row = range.first_view;
  for (; row != 0 && views_[row].type != type; row = views_[row].next)
    ++steps;
  shader_.charge_budget(steps);
  if (row != 0)
    return views_[row].variable;

  const Variable original = shader_.variable(range.variable);
  const Value variable =
      shader_.add_variable(range.count == 1 ? type : shader_.array_of(type, range.count),
                           storage_of(range.type), original.name);
  Decorations &decorations = shader_.variable(variable).decorations;
  decorations.set(Decoration::set, range.set);
  decorations.set(Decoration::binding, range.binding);
  decorations.qualifiers = original.decorations.qualifiers & Qualifier::tile_attachment;
  if (original.decorations.has(Decoration::input_attachment))
    decorations.set(Decoration::input_attachment,
                    original.decorations.get(Decoration::input_attachment));
  views_.push_back({type, variable, std::exchange(range.first_view, views_.size())});
  return variable;
}

Value SlotMap::descriptor(Builder &b, SlotRange &range, Type type, Value element,
                          bool non_uniform) {
  const Value variable = view(range, type);
  if (range.count == 1)
    return variable;
  return b.element(variable, element,
                   attr::non_uniform(non_uniform && !shader_.is_constant(element)));
}

void SlotMap::record_access(SlotRange &range, Value access) const {
  const Op op = shader_.op(access);
  const bool stores = shader_.is(access, Trait::store);
  if (!is_load(op) && !stores && !is_atomic(op))
    return;
  range.is_read |= !stores;
  range.is_written |= !is_load(op);
  range.may_alias |= !shader_.get(access, attr::access).has(Access::restrict_);
}

void SlotMap::declare_access() {
  for (const SlotRange &range : ranges_) {
    if (range.type != DescriptorType::storage_buffer &&
        range.type != DescriptorType::storage_image &&
        range.type != DescriptorType::storage_texel_buffer)
      continue;
    const bool has_several_views = views_[range.first_view].next != 0;
    Set<Qualifier> qualifiers =
        range.may_alias || has_several_views ? Qualifier::aliased : Qualifier::restrict_;
    if (!range.is_written)
      qualifiers |= Qualifier::readonly;
    if (!range.is_read)
      qualifiers |= Qualifier::writeonly;
    for (uint32_t row = range.first_view; row != 0; row = views_[row].next)
      shader_.variable(views_[row].variable).decorations.qualifiers |= qualifiers;
  }
}

void SlotMap::leave(Builder &b, Value block, Replacement values) {
  const Value arguments[] = {values.result, values.code};
  b.exit(block, std::span(arguments, values.code ? 2 : values.result ? 1 : 0));
}

void SlotMap::refuse(DescriptorKind kind) {
  malformed("the shader has no binding for this ", name_of(kind), " slot");
}

} // namespace weft::spirv::write
