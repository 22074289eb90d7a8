// The default numbering of the textures, samplers and images that a shader uses.
#pragma once

#include "lower/texture/binding.h"

namespace weft {

class Slots {
public:
  static constexpr uint32_t runtime_array_slots = 1U << 16;

  struct Range {
    SlotKind kind;
    DescriptorAddress address;
    uint32_t plane;
    uint32_t length; // 0 for a runtime array
    uint32_t first;
    Value user; // the first instruction that names it

    uint64_t end() const { return uint64_t{first} + (length != 0 ? length : runtime_array_slots); }
  };

  explicit Slots(Context &context) : ranges_(context) {}

  // Numbers the variables that instructions name by deref. Those on one binding share their slots.
  void assign(const Shader &shader);
  uint32_t first_slot(SlotKind kind, DescriptorAddress address, uint32_t plane) const;
  // By kind, set, binding and plane.
  std::span<const Range> ranges() const { return ranges_; }

private:
  void collect(const Shader &shader);
  void merge_aliases();

  Vec<Range> ranges_;
};

} // namespace weft
