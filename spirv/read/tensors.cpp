// The handlers for tensors. An access to an array of elements becomes one access for each.
#include "spirv/read/tensors.h"

#include "spirv/read/types.h"

namespace weft::spirv {

Value TensorReader::tensor() {
  return values_.value_in_scope(ids_.expect(inst_.word(0), IdKind::descriptor, "a tensor"));
}

// Reads the optional Tensor Operands at `index`.
Attrs TensorReader::tensor_operands(uint32_t index, Value &out_of_bounds) {
  const uint32_t mask = index < inst_.operand_count ? inst_.word(index++) : 0;
  if (mask >= spv::TensorOperandsNonPrivateElementARMMask << 1)
    unsupported("tensor operands ", mask, " are not all supported");
  Attrs attrs;
  if ((mask & spv::TensorOperandsNontemporalARMMask) != 0)
    attrs |= attr::access(Access::nontemporal);
  if ((mask & spv::TensorOperandsOutOfBoundsValueARMMask) != 0)
    out_of_bounds = values_.operand(index++);
  if ((mask & (spv::TensorOperandsMakeElementAvailableARMMask |
               spv::TensorOperandsMakeElementVisibleARMMask)) != 0)
    attrs |= attr::scope(ids_.scope(inst_.word(index)));
  if ((mask & spv::TensorOperandsNonPrivateElementARMMask) != 0)
    attrs |= attr::access(Access::non_private);
  return attrs;
}

void TensorReader::read_access() {
  const bool stores = inst_.opcode == spv::OpTensorWriteARM;
  const Value place = values_.operand(1);
  const Value stored = stores ? values_.operand(2) : Value{};
  const Type type = stores ? shader_.type(stored) : values_.result_type();
  const Type coordinate = shader_.without_arrays(shader_.type(place));
  if (!shader_.type(place).is(Kind::array) || !coordinate.is_integer() || !coordinate.is_scalar() ||
      shader_.info(shader_.type(place)).element != coordinate)
    ids_.refuse(inst_.word(1), "an array of integers");
  Value out_of_bounds;
  const Attrs attrs = tensor_operands(stores ? 3 : 2, out_of_bounds);

  Vec<Value> operands(shader_.context(), stores ? 2 : 1, tensor());
  for (uint32_t i = 0; i < checked_child_count(shader_, shader_.type(place)); ++i)
    operands.push_back(builder_.extract(place, i));
  const uint32_t innermost = operands.size() - 1;
  if (out_of_bounds)
    operands.push_back(out_of_bounds);

  const bool is_array = type.is(Kind::array);
  Vec<Value> elements(shader_.context());
  for (uint32_t i = 0; i < (is_array ? checked_child_count(shader_, type) : 1); ++i) {
    if (i != 0)
      operands[innermost] =
          builder_.alu(Op::iadd, {operands[innermost], builder_.integer(coordinate, 1)});
    if (stores) {
      operands[1] = is_array ? builder_.extract(stored, i) : stored;
      emitter_.emit(Op::tensor_store, types::none, operands, attrs);
    } else {
      elements.push_back(emitter_.emit(
          Op::tensor_load, is_array ? shader_.info(type).element : type, operands, attrs));
    }
  }
  if (!stores)
    values_.define_value(is_array ? emitter_.emit(Op::construct, type, elements) : elements[0]);
}

void TensorReader::read_size() {
  const Attrs dimension = attr::index(ids_.constant32(inst_.word(1)));
  values_.define_value(
      emitter_.emit(Op::tensor_size, values_.result_type(), {tensor()}, dimension));
}

} // namespace weft::spirv
