// The numbers that place a cooperative matrix in a tensor, as SPV_NV_tensor_addressing defines
// them.
#pragma once

#include <weft/op.h>

namespace weft {

inline constexpr uint32_t most_tensor_dimensions = 5;

// Where the numbers of a layout stand in their list. Each but the clamp value has `rank` of them.
struct TensorLayoutFields {
  uint32_t rank;

  uint32_t block_sizes = 0;
  uint32_t dimensions = rank;
  uint32_t strides = 2 * rank;
  uint32_t offsets = 3 * rank;
  uint32_t spans = 4 * rank;
  uint32_t clamp_value = 5 * rank;
  uint32_t count = clamp_value + 1;
};

// Likewise for a view. The clip is a row offset, a row span, a column offset and a column span.
struct TensorViewFields {
  uint32_t rank;

  uint32_t dimensions = 0;
  uint32_t strides = rank;
  uint32_t clip = 2 * rank;
  uint32_t permutation = clip + 4;
  uint32_t count = rank == 0 ? 0 : permutation + rank;
};

// The operand at which the layout starts, in an op that has one. The view follows the layout.
constexpr uint32_t first_layout_operand(Op op) { return op == Op::cmat_begin_decode ? 3 : 2; }

} // namespace weft
