// Writes the loads, stores and arithmetic of cooperative matrices.
#include "spirv/write/instructions/families.h"

#include "support/fail.h"

namespace weft::spirv::write {

bool write_cooperative_matrix_op(const Shader &shader, Requirements &requirements, Types &types,
                                 Code &code, Values &values, Pointers &pointers, Memory &memory,
                                 Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  Vec<Id> list(shader.context());
  const auto use_of = [&](Value matrix) { return shader.info(shader.type(matrix)).use; };
  // Such a matrix has NVIDIA's first instructions.
  const auto has_no_use = [&](Value matrix) { return use_of(matrix) == MatrixUse::any; };
  switch (op) {
  case Op::cmat_load:
  case Op::cmat_store: {
    list = values.ids(operands.first(operands.size() - 1));
    list[0] = pointers.accessed_pointer(v);
    const bool stores = op == Op::cmat_store;
    const uint32_t layout = word(shader.get(v, attr::column_major));
    const Id stride = values.id(operands[operands.size() - 1]);
    const bool is_nv = has_no_use(stores ? operands[1] : v);
    list.append(is_nv ? WordList{stride, types.scalar(types::boolean, layout)}
                      : WordList{types.u32(layout), stride});
    memory.memory_operands(v, operands[0], stores).append_to(list);
    constexpr spv::Op opcodes[2][2] = {
        {spv::OpCooperativeMatrixLoadKHR, spv::OpCooperativeMatrixStoreKHR},
        {spv::OpCooperativeMatrixLoadNV, spv::OpCooperativeMatrixStoreNV}};
    values.define(v, opcodes[word(is_nv)][word(stores)], list);
    return true;
  }
  case Op::cmat_multiply_add: {
    list = values.ids(operands);
    if (has_no_use(v)) {
      values.define(v, spv::OpCooperativeMatrixMulAddNV, list);
      return true;
    }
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
    values.bind(v,
                code.bitcast(code.emit(has_no_use(operands[0]) ? spv::OpCooperativeMatrixLengthNV
                                                               : spv::OpCooperativeMatrixLengthKHR,
                                       types::u32, {types.type_of(operands[0])}),
                             types::u32, shader.type(v)));
    return true;
  // outline_element_loops() has given these their results, and their functions as last operands.
  case Op::cmat_begin_map:
    list.append(WordList{values.id(operands[0]), values.id(operands[operands.size() - 1])});
    list.append(values.ids(operands.first(operands.size() - 1).from(1)));
    values.define(v, spv::OpCooperativeMatrixPerElementOpNV, list);
    return true;
  case Op::cmat_begin_reduce:
    values.define(
        v, spv::OpCooperativeMatrixReduceNV,
        {values.id(operands[0]), shader.get(v, attr::along).bits, values.id(operands[2])});
    return true;
  case Op::cmat_from_rows: {
    const Id array = types.array_of(types.type_of(operands[0]), operands.size());
    values.define(v, spv::OpCompositeConstructCoopMatQCOM,
                  {code.emit(spv::OpCompositeConstruct, array, values.ids(operands))});
    return true;
  }
  case Op::cmat_row_element: {
    const uint64_t length = shader.info(shader.type(operands[0])).row_length(shader.type(v));
    const Id array = types.array_of(types.type_of(v), static_cast<uint32_t>(length));
    const Id row = code.emit(spv::OpCompositeExtractCoopMatQCOM, array, values.ids(operands));
    values.define(v, spv::OpCompositeExtract, {row, shader.get(v, attr::index)});
    return true;
  }
  case Op::cmat_scale:
    values.define(v, spv::OpMatrixTimesScalar, values.ids(operands));
    return true;
  case Op::cmat_apply: {
    const Op operation = shader.get(v, attr::operation);
    if (operation != Op::bitcast && opcode_of(operation).form != Form::direct)
      unsupported("SPIR-V cannot apply ", op_info(operation).name, " to a cooperative matrix");
    if (use_of(v) != use_of(operands[0]))
      requirements.require(spv::CapabilityCooperativeMatrixConversionsNV);
    values.define(v, operation == Op::bitcast ? spv::OpBitcast : opcode_of(operation).opcode,
                  values.ids(operands));
    return true;
  }
  default:
    return false;
  }
}

} // namespace weft::spirv::write
