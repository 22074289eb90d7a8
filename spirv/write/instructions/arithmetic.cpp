// Writes the arithmetic that takes several SPIR-V instructions or none, or whose instruction
// depends on the types.
#include "spirv/write/instructions/families.h"

#include "support/fail.h"

namespace weft::spirv::write {

namespace {

// These SPIR-V instructions return a structure of two members, and the IR has an op for each
// member.
void write_half_of_pair(const Shader &shader, Types &types, Code &code, Values &values, Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  const Type type = shader.type(v);
  const Type input = shader.type(operands[0]);
  if (op == Op::modf_fraction) {
    const Id pair = code.emit_extended(InstructionSet::glsl, GLSLstd450ModfStruct,
                                       types.pair(type, type), {values.id(operands[0])});
    return values.define(v, spv::OpCompositeExtract, {pair, 0});
  }
  if (input.is_float()) {
    const Type exponent = types::i32.vector(type.components()); // no other width is allowed
    const Id pair = code.emit_extended(InstructionSet::glsl, GLSLstd450FrexpStruct,
                                       types.pair(input, exponent), {values.id(operands[0])});
    if (op == Op::frexp_significand)
      return values.define(v, spv::OpCompositeExtract, {pair, 0});
    const Id wide = values.decorate(v, code.emit(spv::OpCompositeExtract, exponent, {pair, 1}));
    values.bind(v, code.change_width(wide, exponent, type, true));
    return;
  }
  const spv::Op opcode = op == Op::uadd_carry    ? spv::OpIAddCarry
                         : op == Op::usub_borrow ? spv::OpISubBorrow
                         : op == Op::umul_high   ? spv::OpUMulExtended
                                                 : spv::OpSMulExtended;
  const Type part = op == Op::smul_high ? type : unsigned_form(type);
  const Id pair_type = types.pair(part, part);
  const Id pair = code.emit(opcode, pair_type,
                            {values.as_type(operands[0], part), values.as_type(operands[1], part)});
  values.define_as(v, part, spv::OpCompositeExtract, {pair, 1});
}

spv::Op integer_dot_opcode(Op op, bool accumulates) {
  switch (op) {
  case Op::sdot:
    return accumulates ? spv::OpSDotAccSat : spv::OpSDot;
  case Op::udot:
    return accumulates ? spv::OpUDotAccSat : spv::OpUDot;
  default:
    return accumulates ? spv::OpSUDotAccSat : spv::OpSUDot;
  }
}

void write_integer_dot(const Shader &shader, Requirements &requirements, Values &values, Value v) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  const Type input = shader.type(operands[0]);
  const Type first = op == Op::udot ? unsigned_form(input) : input;
  const Type result = op == Op::udot ? unsigned_form(shader.type(v)) : shader.type(v);
  Vec<Id> list(shader.context());
  list.push_back(values.as_type(operands[0], first));
  list.push_back(values.as_type(operands[1], op == Op::sudot ? unsigned_form(input) : first));
  if (operands.size() == 3)
    list.push_back(values.as_type(operands[2], result));
  if (input.is_scalar())
    list.push_back(spv::PackedVectorFormatPackedVectorFormat4x8Bit);
  requirements.require(input.is_scalar() ? spv::CapabilityDotProductInput4x8BitPacked
                       : input.width() == 8 && input.components() == 4
                           ? spv::CapabilityDotProductInput4x8Bit
                           : spv::CapabilityDotProductInputAll);
  values.define_as(v, result, integer_dot_opcode(op, operands.size() == 3), list);
}

} // namespace

bool write_arithmetic(const Shader &shader, Requirements &requirements, Types &types, Code &code,
                      Values &values, Value v) {
  const Operands operands = shader.operands(v);
  const Type type = shader.type(v);
  const Type first = operands.empty() ? Type{} : shader.type(operands[0]);
  // SPIR-V has no instruction for a vector op on a scalar, or for a conversion to the same width.
  const auto same_as = [&](Value operand) {
    values.bind(v, values.as_type(operand, type));
    return true;
  };
  switch (shader.op(v)) {
  case Op::modf_fraction:
  case Op::frexp_significand:
  case Op::frexp_exponent:
  case Op::uadd_carry:
  case Op::usub_borrow:
  case Op::smul_high:
  case Op::umul_high:
    write_half_of_pair(shader, types, code, values, v);
    return true;
  case Op::sdot:
  case Op::udot:
  case Op::sudot:
    write_integer_dot(shader, requirements, values, v);
    return true;
  case Op::fdot:
  case Op::fscale:
    if (first.is(Kind::bfloat) && shader.op(v) == Op::fdot)
      requirements.require(spv::CapabilityBFloat16DotProductKHR);
    if (first.is_scalar())
      values.define(v, spv::OpFMul, values.ids(operands));
    return first.is_scalar();
  case Op::any:
  case Op::all:
  case Op::extract_dynamic:
    return first.is_scalar() && same_as(operands[0]);
  case Op::insert_dynamic:
    return first.is_scalar() && same_as(operands[1]);
  case Op::f2f:
    return first == type && same_as(operands[0]);
  case Op::s2s:
  case Op::u2u:
    return first.width() == type.width() && same_as(operands[0]);
  case Op::f2s:
  case Op::f2u:
    if (shader.get(v, attr::saturate))
      unsupported("Vulkan has no saturating conversion to an integer");
    return false;
  default:
    return false;
  }
}

} // namespace weft::spirv::write
