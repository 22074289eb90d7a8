// One row for each SPIR-V opcode: its shape in the grammar, where it may stand, and its handler.
#pragma once

#include <weft/op.h>

namespace weft::spirv {

// The order matters: the reader compares placements.
enum class Placement : uint8_t {
  unsupported,
  module,     // before the first function
  anywhere,   // in or outside a function
  body,       // inside a block
  outlined,   // likewise, and the outline lists it: a phi, or what may name a function
  terminator, // last in a block
  structure,  // delimits a function, a block or a construct, and has no handler of its own
  graph,      // part of a data graph, which follows the functions
};

// The first handler numbers, for the forms of spirv/opcodes.def. The rows of handlers.def follow.
enum class OpcodeForm : uint8_t {
  unsupported,
  direct,
  legacy = direct,
  swapped,
  subgroup,
  intersection,
  columns,
  stop,
};

// The default is the row of an unknown opcode.
struct OpcodeInfo {
  uint8_t handler = 0;
  Placement placement = Placement::unsupported;
  uint8_t first_operand = 1; // its word, which follows the result type and the result id
  uint8_t min_words = 1;
  uint16_t max_words = UINT16_MAX;
  Op op = Op::none; // for a row of spirv/opcodes.def

  // An instruction that has a result type also has a result id.
  bool has_result() const { return first_operand > 1; }
  bool has_type() const { return first_operand > 2; }
};

struct OpcodeTable {
  static constexpr uint32_t size = 6920;
  OpcodeInfo rows[size];
};
extern const OpcodeTable opcode_table;

// Every opcode past the table gets the last row, which is unsupported.
inline const OpcodeInfo &opcode_info(uint32_t opcode) {
  return opcode_table.rows[opcode < OpcodeTable::size ? opcode : OpcodeTable::size - 1];
}

} // namespace weft::spirv
