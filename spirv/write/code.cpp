// Instructions, blocks, and the conversions that can take several instructions.
#include "spirv/write/code.h"

#include "support/fail.h"

namespace weft::spirv::write {

void MaskedOperands::add(uint32_t bit, WordList more) {
  assert(bit > mask_);
  mask_ |= bit;
  for (const Id operand : more)
    operands_[count_++] = operand;
}

void MaskedOperands::append_to(Vec<Id> &list) const {
  if (mask_ != 0)
    append_even_if_empty(list);
}

void MaskedOperands::append_even_if_empty(Vec<Id> &list) const {
  list.push_back(mask_);
  list.append({operands_, count_});
}

Code::Code(const Shader &shader, Requirements &requirements, Module &module, Types &types)
    : shader_(shader), requirements_(requirements), module_(module), types_(types),
      expansion_budget_(shader.context().limits.instructions) {}

void Code::begin_block(Id label) {
  emit_void(spv::OpLabel, {label});
  block_ = label;
}

void Code::end_block(spv::Op terminator, WordList operands) {
  emit_void(terminator, operands);
  block_ = 0;
}

Id Code::emit(spv::Op opcode, Id type, WordList operands) {
  const Id result = module_.new_id();
  module_.add(Section::code, opcode, {type, result}, operands);
  return result;
}

Id Code::emit_extended(InstructionSet set, uint32_t number, Id type, WordList operands) {
  if (set == InstructionSet::glsl)
    requirements_.require(Group::glsl, number);
  const Id result = module_.new_id();
  module_.add(Section::code, spv::OpExtInst, {type, result, module_.import(set), number}, operands);
  return result;
}

Id Code::mark_non_uniform(Id result, bool non_uniform) {
  if (non_uniform)
    module_.decorate(result, spv::DecorationNonUniform);
  return result;
}

Id Code::bitcast(Id value, Type from, Type to) {
  const Id type = types_.type(to);
  if (types_.type(from) == type)
    return value;
  // spirv-val treats the cast of a pointer as arithmetic on everything that it points to.
  for (const Type side : {from, to})
    types_.require_arithmetic(side.is_pointer() ? shader_.pointee(side) : side);
  return emit(spv::OpBitcast, type, {value});
}

Id Code::change_width(Id value, Type from, Type to, bool sign_extends) {
  if (from.width() == to.width())
    return bitcast(value, from, to);
  if (to.is_float() || sign_extends)
    return emit(to.is_float() ? spv::OpFConvert : spv::OpSConvert, to, {value});
  const Type unsigned_type = to.with_kind(Kind::uint);
  return bitcast(emit(spv::OpUConvert, unsigned_type, {value}), unsigned_type, to);
}

void Code::charge_expansion() {
  if (expansion_budget_-- == 0)
    over_limit(shader_.context().limits.instructions, "instructions", "instructions");
}

// Before 1.4 there is no OpCopyLogical, so the value is taken apart and rebuilt.
Id Code::change_layout(Id value, Type from, Layout from_layout, Type to, Layout to_layout) {
  const Id type = types_.type(to, to_layout);
  if (types_.type(from, from_layout) == type)
    return value;
  if (requirements_.version() >= version_1(4))
    return emit(spv::OpCopyLogical, type, {value});
  Vec<Id> parts(shader_.context());
  for (uint32_t i = 0; i < shader_.child_count(to); ++i) {
    charge_expansion();
    const Type child = shader_.child_type(from, i);
    const Id part = emit(spv::OpCompositeExtract, types_.type(child, from_layout), {value, i});
    parts.push_back(change_layout(part, child, from_layout, shader_.child_type(to, i), to_layout));
  }
  return emit(spv::OpCompositeConstruct, type, parts);
}

// Before 1.4, OpSelect needs a condition for each component, and takes no aggregate.
Id Code::select(Type type, Id condition, Type condition_type, Id a, Id b) {
  if (type == types::address)
    type = types::u32.vector(2);
  const bool before_1_4 = requirements_.version() < version_1(4);
  if (before_1_4 && type.is_vector() && condition_type.is_scalar()) {
    const Vec<Id> copies(shader_.context(), type.components(), condition);
    condition = emit(spv::OpCompositeConstruct, types::boolean.vector(type.components()), copies);
  }
  if (!before_1_4 || !type.is_aggregate())
    return emit(spv::OpSelect, type, {condition, a, b});
  Vec<Id> parts(shader_.context());
  for (uint32_t i = 0; i < shader_.child_count(type); ++i) {
    charge_expansion();
    const Type child = shader_.child_type(type, i);
    const Id if_true = emit(spv::OpCompositeExtract, child, {a, i});
    const Id if_false = emit(spv::OpCompositeExtract, child, {b, i});
    parts.push_back(select(child, condition, condition_type, if_true, if_false));
  }
  return emit(spv::OpCompositeConstruct, type, parts);
}

} // namespace weft::spirv::write
