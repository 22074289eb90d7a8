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
  static Mask of(uint32_t lane) { return Mask(__uint128_t{1} << lane); }
  static Mask below(uint32_t lane) {
    return Mask(lane >= capacity ? ~__uint128_t{0} : (__uint128_t{1} << lane) - 1);
  }
  // These two convert from and to the four words of a ballot.
  static Mask of(std::span<const BoundedValue> words) {
    Mask mask;
    for (size_t i = 0; i < words.size(); ++i)
      mask.bits_ |= __uint128_t{words[i].bits} << 32 * i;
    return mask;
  }
  uint32_t word(uint32_t index) const { return static_cast<uint32_t>(bits_ >> 32 * index); }

  bool empty() const { return bits_ == 0; }
  bool has(uint64_t lane) const { return lane < capacity && (bits_ >> lane & 1) != 0; }
  uint32_t count() const { return std::popcount(low()) + std::popcount(high()); }
  uint32_t first() const {
    return low() != 0 ? std::countr_zero(low()) : 64 + std::countr_zero(high());
  }
  uint32_t last() const {
    return (high() != 0 ? 64 + std::bit_width(high()) : std::bit_width(low())) - 1;
  }
  Mask operator&(Mask other) const { return Mask(bits_ & other.bits_); }
  Mask without(Mask other) const { return Mask(bits_ & ~other.bits_); }
  void operator|=(Mask other) { bits_ |= other.bits_; }
  bool operator==(const Mask &) const = default;

  Mask begin() const { return *this; }
  static Mask end() { return {}; }
  uint32_t operator*() const { return first(); }
  void operator++() { bits_ &= bits_ - 1; }

private:
  explicit Mask(__uint128_t bits) : bits_(bits) {}
  uint64_t low() const { return static_cast<uint64_t>(bits_); }
  uint64_t high() const { return static_cast<uint64_t>(bits_ >> 64); }

  __uint128_t bits_ = 0;
};

} // namespace weft::eval
