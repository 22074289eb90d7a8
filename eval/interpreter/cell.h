// A scalar as the interpreter holds it, and a set of lanes.
#pragma once

#include <weft/eval.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace weft::eval {

// An error is 0 for an exact value. For a float it may be a distance: how far an equivalent
// shader's value can lie from this one. Above every distance come these two, so that the larger
// error wins.
inline constexpr float uncertain = std::numeric_limits<float>::max(); // it can lie anywhere
inline constexpr float undefined = std::numeric_limits<float>::infinity();

struct Cell {
  uint64_t bits = 0; // zero above the scalar's width
  float error = undefined;

  bool defined() const { return error != undefined; }
  Scalar scalar(Type type) const { return {type, defined() ? bits : 0, defined()}; }
};

inline Cell exact(uint64_t bits) { return {bits, 0}; }
inline Cell cell_of(const Scalar &scalar) { return scalar.defined ? exact(scalar.bits) : Cell{}; }

// The error of a result that can change at will with a value of this error.
inline float amplified(float error) { return error == 0 ? 0 : std::max(error, uncertain); }
// A distance as an error. It never rounds to zero, and a NaN is uncertain.
inline float error_of(double distance) {
  if (distance == 0)
    return 0;
  return distance < uncertain
             ? std::max(static_cast<float>(distance), std::numeric_limits<float>::min())
             : uncertain;
}

inline float worst_error(std::span<const Cell> cells) {
  float worst = 0;
  for (const Cell &cell : cells)
    worst = std::max(worst, cell.error);
  return worst;
}

// Lanes of one subgroup. A loop over it sees the lanes that it had when the loop began.
class Mask {
public:
  static constexpr uint32_t capacity = 128;

  Mask() = default;
  static Mask of(uint32_t lane) { return Mask(__uint128_t{1} << lane); }
  static Mask below(uint32_t lane) {
    return Mask(lane >= capacity ? ~__uint128_t{0} : (__uint128_t{1} << lane) - 1);
  }
  // From a ballot's four words, and back.
  static Mask of(std::span<const Cell> words) {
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
