// Function signatures and calls. Both pass a sampled image by value, in place of its pointer.
#include "spirv/write/functions.h"

namespace weft::spirv::write {

void write_function_header(const Shader &shader, Module &module, Types &types, Code &code,
                           Values &values, Value function) {
  const Type result = shader.type(function);
  types.require_selectable(result);
  Vec<Id> signature(shader.context());
  signature.push_back(types.type(result));
  for (const Value param : shader.params(function)) {
    const Type type = shader.type(param);
    types.require_arithmetic(type);
    signature.push_back(types.type(is_passed_by_value(shader, type) ? shader.pointee(type) : type));
  }
  const Id type = module.intern(spv::OpTypeFunction, 0, signature).id;
  const Id id = values.id(function);
  code.emit_void(spv::OpFunction, {signature[0], id, spv::FunctionControlMaskNone, type});
  const bool unnamed_entry = function == shader.entry_point() && !shader.name(function);
  module.name(id, unnamed_entry ? shader.entry_name() : shader.text(shader.name(function)));
  uint32_t index = 1;
  for (const Value param : shader.params(function)) {
    const Id param_id = code.emit(spv::OpFunctionParameter, signature[index++], {});
    values.bind(param, values.decorate(param, param_id));
    if (shader.type(param).storage() == Storage::physical)
      module.decorate(param_id, spv::DecorationAliased);
  }
}

void write_call(const Shader &shader, Types &types, Code &code, Values &values,
                const Pointers &pointers, Descriptors &descriptors, Value v) {
  Vec<Id> operands(shader.context());
  operands.push_back(values.id(shader.operand(v, 0)));
  for (const Value argument : shader.arguments(v)) {
    const Type type = shader.type(argument);
    const Storage storage = type.storage();
    if (is_passed_by_value(shader, type)) {
      operands.push_back(descriptors.image(argument, false));
      continue;
    }
    // Without variable pointers, a call can pass only a descriptor or a whole function, private or
    // workgroup variable.
    const bool is_whole =
        !shader.is(argument, Trait::deref) &&
        Set<Storage>(Storage::function, Storage::private_, Storage::workgroup).has(storage);
    if (type.is_pointer() && !is_whole && storage != counter_storage &&
        (storage != Storage::descriptor || pointers.is_untyped(argument)))
      types.require_selectable(type);
    operands.push_back(values.id(argument));
  }
  values.bind(v, values.decorate(v, code.emit(spv::OpFunctionCall, types.type_of(v), operands)));
}

} // namespace weft::spirv::write
