// Gives each shared variable a zero initializer, which lower_memory() turns into stores.
//
//   var %tile: workgroup array<f32, 64>    ->    var %tile: ... = null(array<f32, 64>)
#include <weft/passes.h>

namespace weft {

Result<bool> pass::zero_shared_memory(Shader &shader, const PipelineOptions &) {
  bool changed = false;
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    const Type pointee = shader.pointee(pointer);
    if (pointer.storage() != Storage::workgroup || variable.initializer ||
        !shader.is_value_type(pointee))
      continue;
    shader.variable(variable.value).initializer = shader.zero(pointee);
    changed = true;
  }
  return changed;
}

} // namespace weft
