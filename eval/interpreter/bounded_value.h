// A scalar as the interpreter holds it: its bits, and a bound on their error.
#pragma once

#include <weft/eval.h>

#include <algorithm>
#include <limits>

namespace weft::eval {

// The error is 0 for an exact value. For a float it may be a distance: how far the value of an
// equivalent shader can lie from this one. These three special errors are larger than every
// distance, so std::max combines any two errors.
inline constexpr float unbounded = 0x1p127F; // it may be any value
// It comes from a float that may be a NaN, so in an equivalent shader it may even be undefined.
inline constexpr float maybe_undefined = std::numeric_limits<float>::max();
inline constexpr float undefined = std::numeric_limits<float>::infinity();
// This one is smaller than every distance. The number is exact but its bits are not: it is a zero
// of either sign, or any NaN.
inline constexpr float any_encoding = std::numeric_limits<float>::denorm_min();

struct BoundedValue {
  uint64_t bits = 0; // zero above the scalar's width
  float error = undefined;
  // A RunObserver's number for how the value was computed. Copies, loads and stores keep it.
  uint32_t expression : 30 = 0;
  // It comes from small, round numbers by arithmetic that is exact in any order. The error then
  // matters only to further arithmetic, with which that arithmetic may be combined.
  uint32_t is_unrounded : 1 = 0;
  // Whatever its error, it is no denormal in an equivalent shader.
  uint32_t is_flushed : 1 = 0;

  bool defined() const { return error != undefined; }
  Scalar scalar(Type type) const { return {type, defined() ? bits : 0, defined()}; }
};

inline BoundedValue exact(uint64_t bits) { return {bits, 0}; }
inline BoundedValue bounded_value_of(const Scalar &scalar) {
  return scalar.defined ? exact(scalar.bits) : BoundedValue{};
}

// The error of a result that may change by any amount when its operand, which has `error`, changes
// at all.
inline float unbounded_unless_exact(float error) {
  return error == 0 ? 0 : std::max(error, unbounded);
}
// Turns a distance into an error bound. It never rounds to zero, and a NaN is unbounded.
inline float error_of(double distance) {
  if (distance == 0)
    return 0;
  // The sum makes up for rounding a denormal down, and keeps it above `any_encoding`.
  return distance < unbounded ? static_cast<float>(distance + 2.0 * any_encoding) : unbounded;
}

inline float worst_error(std::span<const BoundedValue> values) {
  float worst = 0;
  for (const BoundedValue &value : values)
    worst = std::max(worst, value.error);
  return worst;
}

} // namespace weft::eval
