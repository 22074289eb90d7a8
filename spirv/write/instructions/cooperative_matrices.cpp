// Writes the loads, stores and arithmetic of cooperative matrices.
#include "spirv/write/instructions/families.h"

#include "support/fail.h"

namespace weft::spirv::write {

bool write_cooperative_matrix_op(const Shader &shader, Types &types, Code &code, Values &values,
                                 Pointers &pointers, Memory &memory, Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  Vec<Id> list(shader.context());
  switch (op) {
  case Op::cmat_load:
  case Op::cmat_store: {
    list = values.ids(operands.first(operands.size() - 1));
    list[0] = pointers.accessed_pointer(v);
    list.push_back(types.u32(word(shader.get(v, attr::column_major))));
    list.push_back(values.id(operands[operands.size() - 1]));
    memory.memory_operands(v, operands[0], op == Op::cmat_store).append_to(list);
    values.define(
        v, op == Op::cmat_load ? spv::OpCooperativeMatrixLoadKHR : spv::OpCooperativeMatrixStoreKHR,
        list);
    return true;
  }
  case Op::cmat_multiply_add: {
    list = values.ids(operands);
    const uint32_t saturates =
        shader.get(v, attr::saturate)
            ? word(spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask)
            : 0;
    // Set<MatrixSign> has the bits of SPIR-V's mask.
    if (const uint32_t mask = shader.get(v, attr::signs).bits | saturates)
      list.push_back(mask);
    values.define(v, spv::OpCooperativeMatrixMulAddKHR, list);
    return true;
  }
  case Op::cmat_length:
    values.bind(v, code.bitcast(code.emit(spv::OpCooperativeMatrixLengthKHR, types::u32,
                                          {types.type_of(operands[0])}),
                                types::u32, shader.type(v)));
    return true;
  case Op::cmat_scale:
    values.define(v, spv::OpMatrixTimesScalar, values.ids(operands));
    return true;
  case Op::cmat_apply: {
    const Op operation = shader.get(v, attr::operation);
    if (operation != Op::bitcast && opcode_of(operation).form != Form::direct)
      unsupported("SPIR-V cannot apply ", op_info(operation).name, " to a cooperative matrix");
    values.define(v, operation == Op::bitcast ? spv::OpBitcast : opcode_of(operation).opcode,
                  values.ids(operands));
    return true;
  }
  default:
    return false;
  }
}

} // namespace weft::spirv::write
