// Arithmetic on the errors of cells.
#pragma once

#include "eval/interpreter/cell.h"

#include <weft/numbers.h>

#include <cmath>

namespace weft::eval {

// The relative distance between neighbouring floats.
inline double epsilon(Type type) { return float_value(type, float_bits(type, 1) + 1) - 1; }

// The error that it takes to cover the way from `a` to `b`.
inline float gap(Type type, uint64_t a, uint64_t b) {
  if (a == b)
    return 0;
  if (!type.is_float())
    return uncertain;
  const double x = float_value(type, a);
  const double y = float_value(type, b);
  return x == y || (std::isnan(x) && std::isnan(y)) ? 0 : error_of(std::fabs(x - y));
}

// Leaves an undefined cell undefined, and makes no other so.
inline void widen(Cell &cell, double distance) {
  if (cell.defined())
    cell.error = error_of(cell.error + distance);
}

// A float at the upper end of its error for a `sign` of 1, and at the lower end for -1.
inline uint64_t nudged(Type type, Cell cell, double sign) {
  if (cell.error == 0 || sign == 0)
    return cell.bits;
  return float_bits(type, float_value(type, cell.bits) + sign * cell.error,
                    sign < 0 ? Rounding::rtn : Rounding::rtp);
}

} // namespace weft::eval
