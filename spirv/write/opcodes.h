// Looks up the SPIR-V instruction for an op that is exactly one instruction.
#pragma once

#include "spirv/write/module.h"

namespace weft::spirv::write {

// The operands that the instruction takes; spirv/opcodes.def describes each form.
enum class Form : uint8_t { none, direct, legacy, swapped, subgroup, intersection, columns, stop };
struct Opcode {
  spv::Op opcode = spv::OpNop;
  Form form = Form::none;
};
// The form is `none` if the op has no such instruction.
Opcode opcode_of(Op op);
// The extension's instruction for a subgroup op before SPIR-V 1.3, or OpNop.
spv::Op legacy_opcode(Op op);

struct ExtendedOpcode {
  InstructionSet set;
  uint32_t number;
};
std::optional<ExtendedOpcode> extended_opcode(Op op);

} // namespace weft::spirv::write
