// The ids of operands and results, and the constants among them.
#include "spirv/write/values.h"

#include "support/fail.h"

#include <weft/numbers.h>

#include <cmath>

namespace weft::spirv::write {

Values::Values(Shader &shader, Module &module, Decorator &decorator, Types &types, Code &code,
               bool has_float16)
    : shader_(shader), module_(module), decorator_(decorator), types_(types), code_(code),
      has_float16_(has_float16), ids_(shader), constants_(shader), stripped_constants_(shader) {}

Id Values::id(Value v) {
  const Op op = shader_.op(v);
  const Type type = shader_.type(v);
  if (op == Op::deref_image)
    unsupported("SPIR-V has no pointer to the image of a combined image and sampler");
  if (ids_[v] != 0)
    return ids_[v];
  if (op == Op::string) {
    bind(v, module_.new_id());
    module_.add_text(Section::strings, spv::OpString, {ids_[v]}, shader_.string_text(v));
    return ids_[v];
  }
  assert(shader_.is(v, Trait::global));
  if (type.storage() == Storage::physical) // OpConstantNull may not be of this type
    return code_.emit(spv::OpBitcast, type, {types_.scalar(types::address, 0)});
  if (type.is_pointer())
    types_.require_selectable(type);
  return ids_[v] = constant(v);
}

Vec<Id> Values::ids(Operands values) {
  Vec<Id> list(shader_.context());
  for (const Value v : values)
    list.push_back(id(v));
  return list;
}

Id Values::as_type(Value v, Type type) {
  const Type own = shader_.type(v);
  if (own == type || !shader_.is(v, Trait::global) || own.components() != type.components())
    return code_.bitcast(id(v), own, type);
  Vec<Value> parts(shader_.context());
  for (uint32_t i = 0; i < type.components(); ++i)
    parts.push_back(shader_.constant(type.component(), shader_.constant_bits(v, i).value_or(0)));
  return id(type.is_scalar() ? parts[0] : shader_.composite(type, parts));
}

Id Values::as_unsigned(Value v) {
  const Type type = shader_.type(v);
  return type.is_integer() ? as_type(v, unsigned_form(type)) : id(v);
}

// A conversion from 32 bits may flush a denormal, and may change the bits of a NaN.
bool Values::needs_half_constant(Value v) const {
  const Type type = shader_.type(v);
  for (uint32_t i = 0; has_float16_ && type.component() == types::f16 && i < type.components();
       ++i) {
    const uint64_t bits = shader_.constant_bits(v, i).value_or(0);
    if (std::isnan(float_value(type, bits)) || flush_denormal(types::f16, bits) != bits)
      return true;
  }
  return false;
}

// The storage capabilities allow no constant of a narrow type, so it is converted from 32 bits.
Id Values::for_store(Value v) {
  const Type type = shader_.type(v);
  if (!shader_.is(v, Trait::global) || !type.is_plain() || types_.has_arithmetic(type) ||
      needs_half_constant(v))
    return id(v);
  const Type wide = type.with_width(32);
  Vec<Value> parts(shader_.context());
  for (uint32_t i = 0; i < type.components(); ++i) {
    const uint64_t bits = shader_.constant_bits(v, i).value_or(0);
    parts.push_back(shader_.constant(
        wide.component(), type.is_float() ? float_bits(wide, float_value(type, bits)) : bits));
  }
  const spv::Op opcode = type.is_float()       ? spv::OpFConvert
                         : type.is(Kind::sint) ? spv::OpSConvert
                                               : spv::OpUConvert;
  return code_.emit(opcode, type,
                    {id(type.is_scalar() ? parts[0] : shader_.composite(wide, parts))});
}

Id Values::constant(Value v, Layout layout) {
  ValueMap<Id> &known = layout == Layout::stripped ? stripped_constants_ : constants_;
  if (known[v] != 0)
    return known[v];
  const Op op = shader_.op(v);
  const Type type = shader_.type(v);
  types_.require_arithmetic(type);
  if (op == Op::constant)
    return known[v] = types_.scalar(type, shader_.attrs(v).bits);
  Vec<Id> parts(shader_.context());
  for (const Value part : shader_.operands(v))
    parts.push_back(constant(part, layout));
  const spv::Op opcode = op == Op::composite ? spv::OpConstantComposite
                         : op == Op::null    ? spv::OpConstantNull
                                             : spv::OpUndef;
  return known[v] = module_.intern(opcode, types_.type(type, layout), parts).id;
}

Id Values::composite_constant(Id type, WordList parts) {
  return module_.intern(spv::OpConstantComposite, type, parts).id;
}

void Values::define(Value v, spv::Op opcode, WordList operands) {
  if (shader_.type(v))
    bind(v, decorate(v, code_.emit(opcode, types_.type_of(v), operands)));
  else
    code_.emit_void(opcode, operands);
}

void Values::define_as(Value v, Type type, spv::Op opcode, WordList operands) {
  const Id result = decorate(v, code_.emit(opcode, type, operands));
  bind(v, code_.bitcast(result, type, shader_.type(v)));
}

Id Values::decorate(Value v, Id result) {
  decorator_.decorate_result(v, result);
  return result;
}

} // namespace weft::spirv::write
