// A set of the lanes of one subgroup.
#pragma once

#include "eval/interpreter/bounded_value.h"

#include <bit>

namespace weft::eval {

// A loop over a mask visits the lanes that the mask had when the loop began.
class Mask {
public:
  static constexpr uint32_t capacity = 128;

  Mask() = default;
  static Mask of(uint32_t lane) { return below(lane + 1).without(below(lane)); }
  static Mask below(uint32_t lane) { return {ones(lane), lane > 64 ? ones(lane - 64) : 0}; }
  // These two convert from and to the four words of a ballot.
  static Mask of(std::span<const BoundedValue> words) {
    Mask mask;
    for (size_t i = 0; i < words.size(); ++i)
      (i < 2 ? mask.low_ : mask.high_) |= words[i].bits << 32 * (i % 2);
    return mask;
  }
  uint32_t word(uint32_t index) const {
    return static_cast<uint32_t>((index < 2 ? low_ : high_) >> 32 * (index % 2));
  }

  bool empty() const { return (low_ | high_) == 0; }
  bool has(uint64_t lane) const {
    return lane < capacity && ((lane < 64 ? low_ : high_) >> lane % 64 & 1) != 0;
  }
  uint32_t count() const { return std::popcount(low_) + std::popcount(high_); }
  uint32_t first() const {
    return low_ != 0 ? std::countr_zero(low_) : 64 + std::countr_zero(high_);
  }
  uint32_t last() const {
    return (high_ != 0 ? 64 + std::bit_width(high_) : std::bit_width(low_)) - 1;
  }
  Mask operator&(Mask other) const { return {low_ & other.low_, high_ & other.high_}; }
  Mask without(Mask other) const { return {low_ & ~other.low_, high_ & ~other.high_}; }
  void operator|=(Mask other) { *this = {low_ | other.low_, high_ | other.high_}; }
  bool operator==(const Mask &) const = default;

  Mask begin() const { return *this; }
  static Mask end() { return {}; }
  uint32_t operator*() const { return first(); }
  void operator++() {
    uint64_t &half = low_ != 0 ? low_ : high_;
    half &= half - 1;
  }

private:
  Mask(uint64_t low, uint64_t high) : low_(low), high_(high) {}
  static uint64_t ones(uint32_t count) {
    return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
  }

  uint64_t low_ = 0; // lanes 0 to 63
  uint64_t high_ = 0;
};

} // namespace weft::eval
