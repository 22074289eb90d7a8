// Arithmetic on error bounds.
#pragma once

#include "eval/interpreter/bounded_value.h"

#include <weft/numbers.h>

#include <cmath>

namespace weft::eval {

// The relative distance between neighbouring floats.
inline double epsilon(Type type) { return float_value(type, float_bits(type, 1) + 1) - 1; }

// The smallest error bound on `a` that also covers `b`.
inline float error_between(Type type, uint64_t a, uint64_t b) {
  if (a == b)
    return 0;
  if (!type.is_float())
    return unbounded;
  const double x = float_value(type, a);
  const double y = float_value(type, b);
  return x == y || (std::isnan(x) && std::isnan(y)) ? 0 : error_of(std::fabs(x - y));
}

// Adds to the error bound. It does not change whether the value is defined.
inline void widen(BoundedValue &value, double distance) {
  if (value.error < unbounded && distance != 0)
    value.error = error_of(value.error + distance);
}

// A float at the upper end of its error for a `sign` of 1, and at the lower end for -1.
inline uint64_t perturbed(Type type, BoundedValue value, double sign) {
  if (value.error <= any_encoding || sign == 0)
    return value.bits;
  return float_bits(type, float_value(type, value.bits) + sign * value.error,
                    sign < 0 ? Rounding::rtn : Rounding::rtp);
}

} // namespace weft::eval
