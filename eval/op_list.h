// Goes over the ops without counting their numbers.
#pragma once

#include <weft/op.h>

namespace weft {

constexpr bool is_driver_op(Op op) { return op >= Op::first_driver_op; }

// Weft's own ops, in the order of the table.
inline std::span<const Op> all_ops() {
  static constexpr Op ops[] = {
#define WEFT_OP(number, name, ...) Op::name,
#include <weft/ops.def>
#undef WEFT_OP
  };
  return ops;
}

} // namespace weft
