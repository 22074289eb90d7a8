// The handlers for arithmetic, selects and bitcasts.
#include "spirv/read/arithmetic.h"

namespace weft::spirv {

void ArithmeticReader::read_direct() {
  if (types_.has_single_component_vectors() &&
      (inst_.op() == Op::extract_dynamic || inst_.op() == Op::insert_dynamic) &&
      shader_.type(values_.operand(0)).is_scalar()) [[unlikely]]
    return values_.define_declared(values_.operand(inst_.op() == Op::insert_dynamic ? 1 : 0));
  values_.emit_result(inst_.op(), inst_.words_from(0));
}

void ArithmeticReader::read_swapped() {
  const Value left = values_.operand(0);
  values_.define_value(
      emitter_.emit(inst_.op(), values_.result_type(), {values_.operand(1), left}));
}

void ArithmeticReader::read_select() {
  const Type type = value_type(shader_, values_.result_type());
  values_.define_declared(emitter_.emit(Op::select, type,
                                        {values_.operand(0), values_.value_as(inst_.word(1), type),
                                         values_.value_as(inst_.word(2), type)}));
}

void ArithmeticReader::read_bitcast() {
  const Type type = values_.result_type();
  const Value v = values_.operand(0);
  if (shader_.type(v) == type)
    return values_.define_value(v);
  if (type.is_pointer())
    return values_.define_value(emitter_.cast_pointer(v, shader_.pointee(type), type.storage()));
  values_.emit_result(Op::bitcast, inst_.words_from(0));
}

void ArithmeticReader::read_wide_arithmetic() {
  // The ops for the low and the high half, in the order of the opcodes from OpIAddCarry on.
  static constexpr Op halves[][2] = {{Op::iadd, Op::uadd_carry},
                                     {Op::isub, Op::usub_borrow},
                                     {Op::imul, Op::umul_high},
                                     {Op::imul, Op::smul_high}};
  const auto &ops = halves[inst_.opcode - spv::OpIAddCarry];
  const std::span<Value> operands = values_.gather(inst_.words_from(0));
  const Type type = shader_.type(operands[0]);
  const Value low = emitter_.emit(ops[0], type, operands);
  values_.define_pair(low, emitter_.emit(ops[1], type, operands));
}

void ArithmeticReader::read_integer_dot() {
  static constexpr Op ops[] = {Op::sdot, Op::udot, Op::sudot};
  const uint32_t number = inst_.opcode - spv::OpSDot; // the three that accumulate follow the others
  const uint32_t count = number < 3 ? 2 : 3;
  if (inst_.operand_count > count &&
      inst_.word(count) != spv::PackedVectorFormatPackedVectorFormat4x8Bit)
    unsupported("packed vector format ", inst_.word(count), " is not supported");
  values_.emit_result(ops[number % 3], inst_.words_from(0).first(count));
}

// The extension leaves the order and the precision open. Only halves have arithmetic of their own.
void ArithmeticReader::read_mixed_dot() {
  const Type type = values_.result_type();
  const Type scalar = type == types::f16 ? type : types::f32;
  const auto widened = [&](uint32_t index) {
    const Value v = values_.operand(index);
    if (!shader_.type(v).is_plain())
      malformed("its operands must be two vectors and a scalar");
    const Type wide = scalar.vector(shader_.type(v).components());
    return shader_.type(v) == wide ? v : emitter_.emit(Op::f2f, wide, {v});
  };
  const Value dot = emitter_.emit(Op::fdot, scalar, {widened(0), widened(1)});
  const Value sum = emitter_.emit(Op::fadd, scalar, {dot, widened(2)});
  values_.define_value(type == scalar ? sum : emitter_.emit(Op::f2f, type, {sum}));
}

} // namespace weft::spirv
