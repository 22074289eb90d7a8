// What is known of the low bits of an offset.
#pragma once

#include <weft/shader.h>

#include <algorithm>

namespace weft {

// A number that is `offset` more than a multiple of `multiple`, which is a power of two.
struct Alignment {
  static constexpr uint32_t largest = 1U << 16;

  uint32_t multiple = 1;
  uint32_t offset = 0;

  static Alignment of(uint64_t multiple, uint64_t offset) {
    const auto kept = static_cast<uint32_t>(std::min<uint64_t>(multiple, largest));
    return {kept, static_cast<uint32_t>(offset % kept)};
  }
  Alignment operator+(uint32_t bytes) const { return of(multiple, uint64_t{offset} + bytes); }
  // The largest power of two that is known to divide the number.
  uint32_t bytes() const { return 1U << std::countr_zero(multiple | offset); }
};

// Follows the sums, products, shifts and masks of one forward walk.
class Alignments {
public:
  explicit Alignments(const Shader &shader) : shader_(shader), known_(shader) {}

  Alignment operator[](Value v) const;
  // Call this on each instruction, in order.
  void visit(Value v) {
    if (shader_.type(v) == types::u32 || shader_.type(v) == types::i32)
      visit_integer(v);
  }

private:
  void visit_integer(Value v);

  const Shader &shader_;
  ValueMap<Alignment> known_; // all zeros where nothing is
};

} // namespace weft
