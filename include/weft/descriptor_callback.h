// A driver's own way to find descriptors, for apply_layout() and lower_descriptors().
#pragma once

#include <weft/builder.h>

namespace weft {

WEFT_NAMED_ENUM(DescriptorKind, image, sampler, uniform_buffer, storage_buffer,
                acceleration_structure);

// A descriptor that one instruction names.
struct DescriptorRequest {
  DescriptorKind kind;
  uint32_t set;
  uint32_t binding;
  Value element; // a u32; the elements of an array of arrays are counted in memory order
  std::optional<uint32_t> constant_element; // the same number, if the index is constant
  bool non_uniform;
  uint32_t plane; // each plane of a YCbCr image has descriptors of its own
  Value variable;
  uint32_t length;       // descriptors in the variable; 0 for a runtime array
  bool is_storage_image; // an image intrinsic names it, and no texture instruction
};

// An answer with neither member is a refusal.
struct DescriptorAnswer {
  // Integers that the callback has built: an image's or a sampler's handle; a buffer's slot (one
  // word), or its address, size and a zero (four); an acceleration structure's address (64 bits).
  Value value = {};
  // The slot of `constant_element`. For a dynamic index it is the slot of element 0, and the rest
  // of the array must follow it.
  std::optional<uint32_t> slot = {};
};

struct DescriptorCallback {
  void *user = nullptr;
  // The builder stands before the instruction. It may throw Error.
  DescriptorAnswer (*find)(void *user, Builder &builder,
                           const DescriptorRequest &request) = nullptr;
};

} // namespace weft
