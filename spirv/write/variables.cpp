// Global and local variables, with their initializers and decorations.
#include "spirv/write/variables.h"

#include "support/fail.h"

#include <weft/pointers.h>
#include <weft/resources.h>

namespace weft::spirv::write {

// Vulkan allows only OpConstantNull as the initializer of workgroup memory.
Id Variables::null_initializer(const Variable &variable) {
  if (variable.initializer != shader_.zero(shader_.type(variable.initializer)))
    unsupported("Vulkan can initialize workgroup memory only to zero");
  return module_.intern(spv::OpConstantNull, pointers_.pointee_type(variable.value), {}).id;
}

Id Variables::node_input_type(const Variable &variable) {
  const Type pointer = shader_.type(variable.value);
  if (!shader_.pointee(pointer).is(Kind::array))
    unsupported("a node's input must be an array of payloads");
  const Decorations &decorations = variable.decorations;
  // A decoration's operand has to be declared before its target.
  const Id most = types_.u32(decorations.get(Decoration::max_payloads));
  const Id array =
      types_.payload_array(pointer, decorations.has(Qualifier::tracks_writes), variable.value.id)
          .id;
  if (decorations.has(Decoration::max_payloads))
    module_.decorate_id(array, spv::DecorationNodeMaxPayloadsAMDX, most);
  return types_.pointer_to(array, types_.storage_class(Storage::node_payload));
}

void Variables::declare(const Variable &variable, Section section) {
  const Value v = variable.value;
  const Storage storage = shader_.type(v).storage();
  const Type pointee = shader_.pointee(shader_.type(v));
  if (pointee.is_pointer())
    types_.require_selectable(pointee);
  if (storage != Storage::descriptor &&
      shader_.without_arrays(pointee).is(Kind::acceleration_structure))
    unsupported("SPIR-V cannot store an acceleration structure in a variable");
  const bool is_node_input = storage == Storage::node_payload;
  if (pointee.is(Kind::array) && shader_.info(pointee).length == 0 && !is_heap(variable) &&
      !is_node_input && shader_.info(pointee).stride == 0)
    requirements_.require(spv::CapabilityRuntimeDescriptorArray);

  const Id type = is_node_input ? node_input_type(variable) : pointers_.pointer_type(v);
  Vec<Id> operands(shader_.context());
  operands.push_back(types_.storage_class(storage));
  if (pointers_.is_untyped(v) && pointee && !is_heap(variable))
    operands.push_back(pointers_.pointee_type(v));
  if (variable.initializer && storage == Storage::workgroup)
    operands.push_back(null_initializer(variable));
  else if (variable.initializer)
    operands.push_back(values_.constant(variable.initializer, types_.layout_in(storage)));
  const Id result = module_.new_id();
  values_.bind(v, result);
  module_.add(section, pointers_.is_untyped(v) ? spv::OpUntypedVariableKHR : spv::OpVariable,
              {type, result}, operands);
  module_.name(result, shader_.text(variable.name));
  decorator_.decorate(result, std::nullopt, variable.decorations);
  if (pointee.storage() == Storage::physical)
    module_.decorate(result, spv::DecorationAliasedPointer);
  if (pointers_.is_used(v))
    decorator_.require_used_builtin(variable.decorations);
}

void Variables::declare_globals() {
  for (const Variable &variable : shader_.variables()) {
    if (shader_.type(variable.value).storage() != Storage::function)
      declare(variable, Section::globals);
  }
}

void Variables::declare_locals(Value function) {
  for (const Value v : shader_.walk(function, shader_.end_of(function))) {
    for (const Value operand : shader_.operands(v)) {
      if (shader_.op(operand) == Op::variable &&
          shader_.type(operand).storage() == Storage::function &&
          declared_in_[operand] != function) {
        declared_in_[operand] = function;
        declare(shader_.variable(operand), Section::code);
      }
    }
  }
}

// Before 1.4 the interface is the inputs and outputs, and from then on every global variable. It
// may have only one block of push constants outside banks, so one that is used is preferred.
Vec<Id> Variables::interface() {
  Vec<Id> list(shader_.context());
  Value push_constants;
  const bool has_banks = has_push_constant_banks(shader_);
  for (const Variable &variable : shader_.variables()) {
    const Storage storage = shader_.type(variable.value).storage();
    const bool listed = requirements_.version() >= version_1(4)
                            ? storage != Storage::function
                            : storage == Storage::input || storage == Storage::output ||
                                  storage == Storage::task_payload;
    if (listed && (storage != Storage::push_constant || has_banks))
      list.push_back(values_.id(variable.value));
    else if (listed && (!push_constants || pointers_.is_used(variable.value)))
      push_constants = variable.value;
  }
  if (push_constants)
    list.push_back(values_.id(push_constants));
  return list;
}

} // namespace weft::spirv::write
