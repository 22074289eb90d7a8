// Inverts the tables that the reader uses: spirv/opcodes.def and spirv/mappings.h.
#include "spirv/write/opcodes.h"

#include <array>

namespace weft::spirv::write {

namespace {

constexpr std::array<Opcode, op_number_limit> opcodes = [] {
  std::array<Opcode, op_number_limit> table;
  const auto add = [&](spv::Op opcode, Op op, Form form) {
    Opcode &row = table[static_cast<size_t>(op)];
    if (row.form == Form::none && form != Form::legacy && form != Form::swapped)
      row = {opcode, form};
  };
#define WEFT_SPV_OP(opcode, op, form) add(spv::opcode, Op::op, Form::form);
#include "spirv/opcodes.def"

#undef WEFT_SPV_OP
  return table;
}();

} // namespace

Opcode opcode_of(Op op) { return opcodes[static_cast<size_t>(op)]; }

spv::Op legacy_opcode(Op wanted) {
#define WEFT_SPV_OP(opcode, op, form)                                                              \
  if (Form::form == Form::legacy && Op::op == wanted)                                              \
    return spv::opcode;
#include "spirv/opcodes.def"

#undef WEFT_SPV_OP
  return spv::OpNop;
}

std::optional<ExtendedOpcode> extended_opcode(Op op) {
  if (const auto number = to_spirv(glsl_ops, op))
    return ExtendedOpcode{InstructionSet::glsl, word(*number)};
  if (const auto number = to_spirv(amd_gcn_ops, op))
    return ExtendedOpcode{InstructionSet::gcn, word(*number)};
  if (const auto number = to_spirv(amd_ballot_ops, op))
    return ExtendedOpcode{InstructionSet::ballot, word(*number)};
  if (const auto number = to_spirv(amd_vertex_ops, op))
    return ExtendedOpcode{InstructionSet::vertex, word(*number)};
  if (const auto number = to_spirv(amd_trinary_ops, op))
    return ExtendedOpcode{InstructionSet::trinary, word(*number)};
  return std::nullopt;
}

} // namespace weft::spirv::write
