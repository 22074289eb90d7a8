// Writes geometry streams, clocks and printing.
#include "spirv/write/instructions/families.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>

namespace weft::spirv::write {

bool write_other_intrinsic(const Shader &shader, Types &types, Code &code, Values &values,
                           Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  switch (op) {
  case Op::emit_vertex:
  case Op::end_primitive:
    if (shader.get(v, attr::index) == 0)
      return false;
    code.emit_void(op == Op::emit_vertex ? spv::OpEmitStreamVertex : spv::OpEndStreamPrimitive,
                   {types.u32(shader.get(v, attr::index))});
    return true;
  case Op::read_clock: {
    const Type type = shader.type(v).with_kind(Kind::uint);
    const bool of_device = shader.get(v, attr::scope) == Scope::device;
    const Id scope = types.u32(of_device ? spv::ScopeDevice : spv::ScopeSubgroup);
    values.bind(v,
                code.bitcast(code.emit(spv::OpReadClockKHR, type, {scope}), type, shader.type(v)));
    return true;
  }
  case Op::debug_printf:
    code.emit_extended(InstructionSet::printf, NonSemanticDebugPrintfDebugPrintf, types.type({}),
                       values.ids(operands));
    return true;
  default:
    return false;
  }
}

} // namespace weft::spirv::write
