// The handlers for cooperative vectors.
#include "spirv/read/cooperative_vectors.h"

#include "spirv/mappings.h"

namespace weft::spirv {

ComponentType CooperativeVectorReader::encoding(uint32_t operand) {
  const uint32_t number = ids_.constant32(inst_.word(operand));
  const std::optional<ComponentType> found = to_ir(component_types, number);
  if (!found)
    unsupported("component type ", number, " is not supported");
  return *found;
}

Attrs CooperativeVectorReader::matrix_layout(uint32_t operand) {
  const uint32_t number = ids_.constant32(inst_.word(operand));
  if (number >= count_of<MatrixOrder>)
    unsupported("matrix layout ", number, " is not supported");
  return attr::matrix_layout(static_cast<MatrixOrder>(number));
}

// The layouts that need no stride may leave it out.
Value CooperativeVectorReader::stride(uint32_t operand) {
  return operand < inst_.operand_count ? values_.operand(operand) : emitter_.builder().u32(0);
}

Value CooperativeVectorReader::memory(uint32_t operand) {
  return values_.pointer(inst_.word(operand), types::u8);
}

void CooperativeVectorReader::read_access() {
  const bool loads = inst_.opcode == spv::OpCooperativeVectorLoadNV;
  uint32_t next = loads ? 2 : 3;
  const Attrs attrs = memory_.memory_operands(next);
  if (loads)
    return values_.define_value(emitter_.emit(Op::vector_load, values_.result_type(),
                                              {memory(0), values_.operand(1)}, attrs));
  emitter_.emit(inst_.opcode == spv::OpCooperativeVectorStoreNV ? Op::vector_store
                                                                : Op::vector_accumulate,
                types::none, {memory(0), values_.operand(1), values_.operand(2)}, attrs);
}

void CooperativeVectorReader::read_multiply() {
  const bool has_bias = inst_.opcode == spv::OpCooperativeVectorMatrixMulAddNV;
  const uint32_t rest = has_bias ? 8 : 5; // M, K, the layout, whether transposed, stride and signs
  const Type type = values_.result_type();
  const uint32_t inner = ids_.constant32(inst_.word(rest + 1));
  if (ids_.constant32(inst_.word(rest)) != type.components() ||
      attr::inner(inner).get(attr::inner) != inner)
    malformed("the matrix does not have the size of the vectors");
  const uint32_t signs = rest + 5 < inst_.operand_count ? inst_.word(rest + 5) : 0;
  if (signs >> count_of<MatrixSign> != 0)
    unsupported("cooperative matrix operands ", signs, " are not all supported");

  Attrs attrs =
      attr::input_type(encoding(1)) | attr::inner(inner) | attr::signs(Set<MatrixSign>(signs));
  attrs |= attr::matrix_type(encoding(4));
  attrs |= matrix_layout(rest + 2);
  attrs |= attr::transposed(ids_.boolean(inst_.word(rest + 3)));
  if (has_bias)
    attrs |= attr::bias_type(encoding(7));
  const Value operands[] = {memory(2),
                            values_.operand(3),
                            stride(rest + 4),
                            values_.operand(0),
                            has_bias ? memory(5) : Value{},
                            has_bias ? values_.operand(6) : Value{}};
  values_.define_value(
      emitter_.emit(Op::vector_multiply, type, std::span(operands, has_bias ? 6 : 4), attrs));
}

void CooperativeVectorReader::read_outer_product() {
  const Attrs layout = matrix_layout(4);
  const Attrs attrs = layout | attr::matrix_type(encoding(5));
  emitter_.emit(Op::vector_accumulate_outer, types::none,
                {memory(0), values_.operand(1), values_.operand(2), values_.operand(3), stride(6)},
                attrs);
}

} // namespace weft::spirv
