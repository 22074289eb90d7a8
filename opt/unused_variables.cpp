// Removes the variables that nothing uses, of any storage.
//
//   var %unused: input f32 location=1    ->    (nothing)
//
// One walk marks every operand. Inputs, outputs and push constants stay once instructions reach
// them without naming a variable, and so does a variable whose mere declaration has an effect.

#include <weft/locations.h>
#include <weft/passes.h>
#include <weft/type_layout.h>

namespace weft {

namespace {

// The storage that a lowered instruction reaches without naming a variable.
Set<Storage> storage_behind(const Shader &shader, Value v) {
  switch (shader.op(v)) {
  case Op::load_input:
  case Op::interpolate_input:
  case Op::load_system_value:
  case Op::interpolate_system_value:
    return Storage::input;
  case Op::load_output:
  case Op::store_output:
  case Op::load_builtin_output:
  case Op::store_builtin_output:
    return Storage::output;
  case Op::load_at:
  case Op::store_at:
  case Op::atomic_at:
    return Set<Storage>(shader.get(v, attr::storage))
        .without({Storage::function, Storage::workgroup});
  default:
    return {};
  }
}

// An initialized output is written, and transform feedback lays out its buffers by declaration.
// All blocks in shared memory start at the same byte, so one's initializer also zeroes the others.
bool is_needed_anyway(const Shader &shader, const Variable &variable) {
  const Decorations &decorations = variable.decorations;
  if (shader.type(variable.value).storage() == Storage::output)
    return variable.initializer || shader.has(Mode::xfb);
  if (shader.type(variable.value).storage() == Storage::node_payload ||
      (shader.stage() == Stage::geometry &&
       has_qualifier(shader, variable, Qualifier::passthrough)))
    return true; // the hardware takes these as they are declared
  if (has_stated_layout(shader, variable.value))
    return static_cast<bool>(variable.initializer);
  return decorations.has(Decoration::slot) || decorations.has(Decoration::sampler_slot) ||
         decorations.has(Decoration::uses) || turns_on_sample_shading(shader, variable);
}

} // namespace

Result<bool> pass::remove_unused_variables(Shader &shader, const PipelineOptions &) {
  ValueMap<bool> used(shader);
  Set<Storage> lowered;
  for (const Value v : shader.walk()) {
    lowered |= storage_behind(shader, v);
    for (const Value operand : shader.operands(v))
      used[operand] = true;
  }
  const size_t count = shader.variables().size();
  shader.remove_variables([&](const Variable &variable) {
    return !used[variable.value] && !lowered.has(shader.type(variable.value).storage()) &&
           !is_needed_anyway(shader, variable);
  });
  return shader.variables().size() != count;
}

} // namespace weft
