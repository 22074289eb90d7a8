// Writes the instructions on cooperative vectors. A short vector has another type in SPIR-V than
// these want, so it is taken apart and built again.
#include "spirv/write/instructions/families.h"

#include "spirv/mappings.h"

namespace weft::spirv::write {

namespace {

Id rebuild_vector(Types &types, Code &code, Id vector, Type type, bool to_cooperative) {
  if (type.components() > 4)
    return vector;
  Id parts[4] = {vector};
  for (uint32_t i = 0; (type.is_vector() || !to_cooperative) && i < type.components(); ++i)
    parts[i] = code.emit(spv::OpCompositeExtract, type.component(), {vector, i});
  if (type.is_scalar() && !to_cooperative)
    return parts[0];
  return code.emit(spv::OpCompositeConstruct,
                   to_cooperative ? types.cooperative_vector(type) : types.type(type),
                   {parts, parts + type.components()});
}

} // namespace

bool write_cooperative_vector_op(const Shader &shader, Types &types, Code &code, Values &values,
                                 Pointers &pointers, Memory &memory, Value v) {
  const Operands operands = shader.operands(v);
  const auto id = [&](uint32_t i) { return values.id(operands[i]); };
  const auto vector = [&](uint32_t i) {
    return rebuild_vector(types, code, id(i), shader.type(operands[i]), true);
  };
  const auto encoding = [&](Field<ComponentType> field) {
    return types.u32(
        to_spirv(component_types, shader.get(v, field)).value_or(spv::ComponentTypeFloat16NV));
  };
  const auto layout = [&] { return types.u32(word(shader.get(v, attr::matrix_layout))); };
  const auto define = [&](spv::Op opcode, WordList list) {
    const Id result = code.emit(opcode, types.cooperative_vector(shader.type(v)), list);
    values.bind(v, rebuild_vector(types, code, values.decorate(v, result), shader.type(v), false));
  };

  Vec<Id> list(shader.context());
  switch (shader.op(v)) {
  case Op::vector_load:
    list.append(WordList{pointers.accessed_pointer(v), id(1)});
    memory.memory_operands(v, operands[0], false).append_to(list);
    define(spv::OpCooperativeVectorLoadNV, list);
    return true;
  case Op::vector_store:
    list.append(WordList{pointers.accessed_pointer(v), id(1), vector(2)});
    memory.memory_operands(v, operands[0], true).append_to(list);
    code.emit_void(spv::OpCooperativeVectorStoreNV, list);
    return true;
  case Op::vector_multiply: {
    const bool has_bias = operands.size() > 4;
    list.append(
        WordList{vector(3), encoding(attr::input_type), id(0), id(1), encoding(attr::matrix_type)});
    if (has_bias)
      list.append(WordList{id(4), id(5), encoding(attr::bias_type)});
    list.append(WordList{types.u32(shader.type(v).components()),
                         types.u32(shader.get(v, attr::inner)), layout(),
                         types.scalar(types::boolean, word(shader.get(v, attr::transposed))), id(2),
                         shader.get(v, attr::signs).bits});
    define(has_bias ? spv::OpCooperativeVectorMatrixMulAddNV : spv::OpCooperativeVectorMatrixMulNV,
           list);
    return true;
  }
  case Op::vector_accumulate:
    code.emit_void(spv::OpCooperativeVectorReduceSumAccumulateNV,
                   {pointers.accessed_pointer(v), id(1), vector(2)});
    return true;
  case Op::vector_accumulate_outer:
    code.emit_void(spv::OpCooperativeVectorOuterProductAccumulateNV,
                   {pointers.accessed_pointer(v), id(1), vector(2), vector(3), layout(),
                    encoding(attr::matrix_type), id(4)});
    return true;
  default:
    return false;
  }
}

} // namespace weft::spirv::write
