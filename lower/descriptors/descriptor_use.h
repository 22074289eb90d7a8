// A descriptor that an instruction names by a deref, and the place that it is given.
#pragma once

#include "lower/index_sum.h"

#include <weft/descriptor_callback.h>

namespace weft {

struct DescriptorUse {
  DescriptorKind kind;
  Value variable;
  Sum element;
  bool non_uniform = false;
  bool is_storage_image = false; // an image intrinsic names it, and no texture instruction
};

// A handle, an address or a computed slot; or else a slot that is known at compile time.
struct DescriptorPlace {
  Value value = {};
  uint32_t first_slot = 0;    // of element 0, modulo 2^32
  bool is_whole_array = true; // the variable's other elements have the slots that follow it
};

// Throws Error if the driver refuses, or if its answer does not fit the kind of descriptor.
DescriptorPlace ask_driver(const DescriptorCallback &callback, Builder &b,
                           const DescriptorUse &use);

// Returns the place's first slot. If that holds for the whole variable, it is also recorded there.
uint32_t record_first_slot(Shader &shader, const DescriptorUse &use, const DescriptorPlace &place);

// The slot of the element that is used, as a u32. Records the first slot likewise.
Value build_slot(Builder &b, const DescriptorUse &use, const DescriptorPlace &place);

} // namespace weft
