// A pipeline layout: the bindings that a shader may use, and where each one lies.
#pragma once

#include <weft/descriptor_callback.h>

namespace weft {

// VkDescriptorType. A `mutable_` binding holds any of the others that lie in a set's memory.
WEFT_NAMED_ENUM(DescriptorType, sampler, combined_image_sampler, sampled_image, storage_image,
                uniform_texel_buffer, storage_texel_buffer, uniform_buffer, storage_buffer,
                uniform_buffer_dynamic, storage_buffer_dynamic, input_attachment,
                inline_uniform_block, acceleration_structure, mutable_, tensor);

struct LayoutBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorType type = DescriptorType::sampler;
  uint32_t count = 1; // descriptors, or the bytes of an inline uniform block
  bool immutable_samplers = false;
  Set<Stage> stages = {}; // empty for all

  // Its place, from place_bindings() or from the driver. With flat slots, images, samplers, uniform
  // buffers, storage buffers and acceleration structures are each numbered from 0.
  uint32_t slot = 0;
  uint32_t sampler_slot = 0;
  // With descriptor memory, element i lies at offset + i * stride, and the sampler of a combined
  // image and sampler four bytes further. Dynamic buffers and immutable samplers are instead in two
  // tables of the set, from `table_entry` on. No other set changes any of these three.
  uint32_t offset = 0;
  uint32_t stride = 0;
  uint32_t table_entry = 0;

  // A YCbCr image needs descriptors for each plane, so its binding is listed again for planes 1
  // and 2.
  uint32_t plane = 0;

  // Each set chooses how many of its descriptors exist, so it lies last in the set's memory.
  bool has_variable_count = false;

  // What a `mutable_` binding may hold. It takes flat slots of each kind that these need: `slot` is
  // that of its images, and the three below are its others.
  Set<DescriptorType> mutable_types = {};
  uint32_t uniform_buffer_slot = 0;
  uint32_t storage_buffer_slot = 0;
  uint32_t structure_slot = 0;

  uint32_t slot_of(DescriptorKind kind) const {
    const uint32_t by_kind[] = {slot, sampler_slot, uniform_buffer_slot, storage_buffer_slot,
                                structure_slot};
    return type == DescriptorType::mutable_ || kind == DescriptorKind::sampler
               ? by_kind[static_cast<size_t>(kind)]
               : slot;
  }
  // How many flat slots of a kind it takes.
  WEFT_API uint32_t slot_count(DescriptorKind kind) const;
};

// The kind of a type's slots. A combined image and sampler also has samplers.
constexpr DescriptorKind kind_of(DescriptorType type) {
  using enum DescriptorType;
  if (type == uniform_buffer || type == uniform_buffer_dynamic || type == inline_uniform_block)
    return DescriptorKind::uniform_buffer;
  if (type == storage_buffer || type == storage_buffer_dynamic)
    return DescriptorKind::storage_buffer;
  if (type == acceleration_structure)
    return DescriptorKind::acceleration_structure;
  return type == sampler ? DescriptorKind::sampler : DescriptorKind::image;
}

// A view: the bindings, in order of set and then of binding, belong to the caller.
struct PipelineLayout {
  std::span<const LayoutBinding> bindings = {};
  // The end of the push-constant ranges. A shader that reads past it is refused.
  std::optional<uint32_t> push_constant_bytes = {};
};

// Sorts the bindings and packs them in that order. Only those that `stage` sees take slots. Further
// planes come after all other slots, and after the rest of their set, so that they move nothing
// but a binding of variable count.
WEFT_API Result<> place_bindings(std::span<LayoutBinding> bindings, Stage stage);

// The smallest layout that has each of the shader's descriptors, placed. A runtime array gets
// 65,536 elements.
WEFT_API Result<Vec<LayoutBinding>> derive_layout(const Shader &shader);

} // namespace weft
