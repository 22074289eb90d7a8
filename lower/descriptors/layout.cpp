// Places a layout's bindings, and derives a layout from a shader.
#include "lower/descriptors/slots.h"
#include "support/fail.h"

#include <weft/resources.h>

#include <algorithm>
#include <tuple>

namespace weft {

namespace {

using enum DescriptorType;

bool comes_before(const LayoutBinding &a, const LayoutBinding &b) {
  return std::tie(a.set, a.binding, a.plane, a.type) < std::tie(b.set, b.binding, b.plane, b.type);
}

bool has_sampler(DescriptorType type) { return type == sampler || type == combined_image_sampler; }

// Hands out a range of slots, entries or bytes.
uint32_t take(uint32_t &next, uint64_t count) {
  if (next + count > INT32_MAX)
    fail(ErrorKind::limit, {"the layout has more than ", INT32_MAX, " slots, or bytes in a set"});
  return std::exchange(next, static_cast<uint32_t>(next + count));
}

// Bindings are placed in rounds. Vulkan allows a YCbCr conversion only on an immutable sampler, so
// of the further planes those come first, which keeps the slots that are really used close
// together.
constexpr uint32_t rounds = 3;
uint32_t round_of(const LayoutBinding &binding) {
  return binding.plane == 0 ? 0 : binding.immutable_samplers ? 1 : 2;
}

// Numbers what one stage sees of all sets.
struct SlotPlacer {
  uint32_t next[count_of<DescriptorKind>] = {};

  void give_slots(LayoutBinding &binding) {
    const auto first_of = [&](DescriptorKind kind) {
      const uint32_t count = binding.slot_count(kind);
      return count != 0 ? take(next[static_cast<size_t>(kind)], count) : 0;
    };
    binding.sampler_slot = first_of(DescriptorKind::sampler);
    if (binding.type == mutable_) {
      binding.slot = first_of(DescriptorKind::image);
      binding.uniform_buffer_slot = first_of(DescriptorKind::uniform_buffer);
      binding.storage_buffer_slot = first_of(DescriptorKind::storage_buffer);
      binding.structure_slot = first_of(DescriptorKind::acceleration_structure);
    } else if (binding.type != sampler) {
      binding.slot = first_of(kind_of(binding.type));
    }
  }
};

// Lays out one set. Pipeline libraries leave out each other's sets, so none may depend on another.
struct SetPlacer {
  uint32_t set_bytes = 0;
  uint32_t dynamic_buffers = 0;
  uint32_t immutable_samplers = 0;

  void give_memory(LayoutBinding &binding) {
    const bool immutable = binding.immutable_samplers && has_sampler(binding.type);
    if (is_dynamic(binding.type) || immutable)
      binding.table_entry = take(immutable ? immutable_samplers : dynamic_buffers, binding.count);
    binding.stride = bytes_of(binding.type) - (immutable ? handle_bytes : 0);
    const uint32_t alignment =
        binding.type == inline_uniform_block ? buffer_descriptor_bytes : binding.stride;
    if (alignment != 0)
      take(set_bytes, -set_bytes % alignment);
    binding.offset = take(set_bytes, uint64_t{binding.stride} * binding.count);
  }

  static uint32_t bytes_of(DescriptorType type) {
    if (is_dynamic(type))
      return 0;
    if (type == inline_uniform_block)
      return 1;
    if (type == uniform_buffer || type == storage_buffer || type == mutable_)
      return buffer_descriptor_bytes;
    return type == combined_image_sampler || type == acceleration_structure ? 2 * handle_bytes
                                                                            : handle_bytes;
  }
};

void place_set(std::span<LayoutBinding> bindings) {
  SetPlacer placer;
  for (uint32_t round = 0; round <= rounds; ++round) {
    for (LayoutBinding &binding : bindings) {
      if ((binding.has_variable_count ? rounds : round_of(binding)) == round)
        placer.give_memory(binding);
    }
  }
}

// An image and a sampler on one binding are the two halves of a combined descriptor. Variables that
// cannot share a descriptor, as in a module that was never linked, each get their own.
bool merge(LayoutBinding &into, const LayoutBinding &alias) {
  const bool halves = into.type <= sampled_image && alias.type <= sampled_image;
  if (into.set != alias.set || into.binding != alias.binding || into.plane != alias.plane ||
      (into.type != alias.type && !halves))
    return false;
  into.type = into.type == alias.type ? into.type : combined_image_sampler;
  into.count = std::max(into.count, alias.count);
  return true;
}

} // namespace

uint32_t LayoutBinding::slot_count(DescriptorKind kind) const {
  const Set<DescriptorType> held = type == mutable_ ? mutable_types : type;
  for (uint32_t left = held.bits; left != 0; left &= left - 1) {
    const auto one = static_cast<DescriptorType>(std::countr_zero(left));
    if (kind_of(one) == kind || (kind == DescriptorKind::sampler && has_sampler(one)))
      return one == inline_uniform_block ? 1 : count;
  }
  return 0;
}

Result<> place_bindings(std::span<LayoutBinding> bindings, Stage stage) {
  return attempt([&] {
    std::ranges::sort(bindings, comes_before);
    SlotPlacer slots;
    for (uint32_t round = 0; round < rounds; ++round) {
      for (LayoutBinding &binding : bindings) {
        if (round_of(binding) == round && (binding.stages.empty() || binding.stages.has(stage)))
          slots.give_slots(binding);
      }
    }
    for (auto first = bindings.begin(); first != bindings.end();) {
      const auto past = std::ranges::upper_bound(bindings, first->set, {}, &LayoutBinding::set);
      place_set({first, past});
      first = past;
    }
  });
}

Result<Vec<LayoutBinding>> derive_layout(const Shader &shader) {
  return attempt([&] {
    Vec<LayoutBinding> bindings(shader.context());
    for (const Variable &variable : shader.variables()) {
      if (!is_resource(shader, variable))
        continue;
      const uint32_t count = descriptor_count(shader, shader.pointee(shader.type(variable.value)));
      bindings.push_back({.set = variable.decorations.get(Decoration::set),
                          .binding = variable.decorations.get(Decoration::binding),
                          .type = resource_type(shader, variable.value),
                          .count = count != 0 ? count : Slots::runtime_array_slots,
                          .plane = plane_of(shader, variable.value)});
    }
    std::ranges::sort(bindings, comes_before);
    uint32_t kept = 0;
    for (const LayoutBinding &binding : bindings) {
      if (kept == 0 || !merge(bindings[kept - 1], binding))
        bindings[kept++] = binding;
    }
    bindings.truncate(kept);
    place_bindings(bindings, shader.stage()).value();
    return bindings;
  });
}

} // namespace weft
