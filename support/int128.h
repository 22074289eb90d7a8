// A signed integer of 128 bits, which compilers for 32-bit machines do not have. Its arithmetic
// wraps, and >> copies the sign.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>

namespace weft {

class Int128 {
public:
  template <std::integral T>
  constexpr Int128(T number) // implicit, as the widening of any integer is
      : high_(std::signed_integral<T> ? static_cast<int64_t>(number) >> 63 : 0),
        low_(static_cast<uint64_t>(number)) {}

  constexpr uint64_t low() const { return low_; }

  friend constexpr auto operator<=>(const Int128 &, const Int128 &) = default;

  friend constexpr Int128 operator+(Int128 x, Int128 y) {
    const uint64_t low = x.low_ + y.low_;
    return {x.high() + y.high() + (low < x.low_ ? 1 : 0), low};
  }
  friend constexpr Int128 operator-(Int128 x, Int128 y) {
    return {x.high() - y.high() - (x.low_ < y.low_ ? 1 : 0), x.low_ - y.low_};
  }
  friend constexpr Int128 operator-(Int128 x) { return 0 - x; }
  friend constexpr Int128 operator*(Int128 x, Int128 y) {
    return {high_product(x.low_, y.low_) + x.high() * y.low_ + x.low_ * y.high(), x.low_ * y.low_};
  }
  // `count` is at most 64.
  friend constexpr Int128 operator>>(Int128 x, uint32_t count) {
    if (count == 0)
      return x;
    if (count == 64)
      return x.high_;
    return {static_cast<uint64_t>(x.high_ >> count), x.high() << (64 - count) | x.low_ >> count};
  }

private:
  constexpr Int128(uint64_t high, uint64_t low) : high_(static_cast<int64_t>(high)), low_(low) {}
  constexpr uint64_t high() const { return static_cast<uint64_t>(high_); }

  // The upper half of x * y, by long multiplication in digits of 32 bits.
  static constexpr uint64_t high_product(uint64_t x, uint64_t y) {
    const uint64_t x0 = x & UINT32_MAX, x1 = x >> 32, y0 = y & UINT32_MAX, y1 = y >> 32;
    const uint64_t first = x1 * y0 + (x0 * y0 >> 32);
    const uint64_t second = x0 * y1 + (first & UINT32_MAX);
    return x1 * y1 + (first >> 32) + (second >> 32);
  }

  int64_t high_; // first, since <=> compares the members in this order
  uint64_t low_;
};

} // namespace weft
