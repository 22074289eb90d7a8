// One row for each SPIR-V opcode: its shape in the grammar, where it may stand, and its handler.
#pragma once

#include <weft/op.h>

namespace weft::spirv {

enum class Placement : uint8_t {
  unsupported,
  module,     // before the first function
  anywhere,   // in or outside a function
  body,       // inside a block
  terminator, // last in a block
  structure,  // delimits a function, a block or a construct, and has no handler of its own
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

struct OpcodeInfo {
  uint8_t handler;
  Placement placement;
  uint8_t min_words;
  uint8_t max_words; // 0 for any number
  bool has_type;
  bool has_result;
  Op op; // for a row of spirv/opcodes.def
};

struct OpcodeTable {
  static constexpr uint32_t size = 6144;
  OpcodeInfo rows[size];
};
extern const OpcodeTable opcode_table;

// Every opcode past the table gets the last row, which is unsupported.
inline const OpcodeInfo &opcode_info(uint32_t opcode) {
  return opcode_table.rows[opcode < OpcodeTable::size ? opcode : OpcodeTable::size - 1];
}

} // namespace weft::spirv
