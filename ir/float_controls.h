// Which ops say how freely their floats may be computed.
#pragma once

#include <weft/op.h>

namespace weft {

// Whether the op has `exact` and `fast_math`. Other ops have other attributes in the same bits.
inline bool has_float_controls(Op op) {
  const std::span<const uint8_t> numbers = op_info(op).attributes();
  return numbers.size() > 2 && all_attributes()[numbers[2]].field.mask() == attr::fast_math.mask();
}

} // namespace weft
