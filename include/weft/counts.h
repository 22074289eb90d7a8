// Static measures of a shader's code, for comparing compilers and their passes.
#pragma once

#include <weft/op_properties.h>
#include <weft/shader.h>

#include <array>

namespace weft {

// clang-format off
WEFT_NAMED_ENUM(Count,
  alu,      // arithmetic, comparisons, selects and conversions, one for each component
  loads,    // from buffers, push constants, constant data and shared memory, of any width
  branches, // each `if`, and each case of a switch but one
  loops,
  scratch,  // loads and stores of scratch memory, or of locals before they have addresses
  pressure  // the most 32-bit registers that are live at one point
);
// clang-format on

struct CodeCounts {
  std::array<uint32_t, count_of<Count>> values = {};

  uint32_t &operator[](Count count) { return values[static_cast<size_t>(count)]; }
  uint32_t operator[](Count count) const { return values[static_cast<size_t>(count)]; }
  bool operator==(const CodeCounts &) const = default;
};

// Works on IR from any point in the pipeline. Throws std::bad_alloc.
WEFT_API CodeCounts count_code(const Shader &shader);

// What one instruction adds to Count::alu. Moves and bitcasts are free.
inline uint32_t alu_cost(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  const bool computes = shader.is(v, Trait::alu) ? !is_move(op) || op == Op::select
                                                 : op == Op::compare_mask || op == Op::select_mask;
  if (!computes)
    return 0;
  const Type type = shader.type(is_in(op, OpFamily::geometry) ? shader.operand(v, 0) : v);
  return type.is_plain() && !is_in(op, OpFamily::unpack) ? type.components() : 1;
}

} // namespace weft
