// Maps the IR's values to ids. A constant is declared when it is first used.
#pragma once

#include "spirv/write/code.h"

namespace weft::spirv::write {

// The unsigned type of the same shape as an integer type. Any other type stays as it is.
inline Type unsigned_form(Type type) {
  return type.is_integer() ? type.with_kind(Kind::uint) : type;
}

class Values {
public:
  // Adds constants to the shader, and changes nothing else in it.
  Values(Shader &shader, Module &module, Decorator &decorator, Types &types, Code &code,
         bool has_float16);

  // Operands. A value must have been defined, unless it is a constant, an undef or a string.
  bool has_id(Value v) const { return ids_[v] != 0; }
  Id id(Value v);
  Vec<Id> ids(Operands values);
  // As id(), with another signedness. A constant is declared anew, and anything else is bitcast.
  Id as_type(Value v, Type type);
  Id as_unsigned(Value v);
  // As id(), for the value of a store.
  Id for_store(Value v);

  // A constant or an undef, whose type has the given layout.
  Id constant(Value v, Layout layout = Layout::kept);
  // A constant of a type that the IR does not have.
  Id composite_constant(Id type, WordList parts);

  // Results. define() writes `v` as one instruction, with or without a result.
  void define(Value v, spv::Op opcode, WordList operands);
  // The same where SPIR-V wants `type` for the result, which is then bitcast to the type of `v`.
  void define_as(Value v, Type type, spv::Op opcode, WordList operands);
  // The two halves of define(), for a value that takes several instructions. decorate() gives a new
  // id the name and the decorations of `v`, and returns it. bind() makes an id stand for `v`.
  Id decorate(Value v, Id result);
  void bind(Value v, Id result) { ids_[v] = result; }

private:
  bool needs_half_constant(Value v) const;

  Shader &shader_;
  Module &module_;
  Decorator &decorator_;
  Types &types_;
  Code &code_;
  bool has_float16_;
  ValueMap<Id> ids_;
  ValueMap<Id> constants_;
  ValueMap<Id> stripped_constants_;
};

} // namespace weft::spirv::write
