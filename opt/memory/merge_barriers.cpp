// Merges barriers that have no access to memory between them.
//
//   barrier scope=device semantics=buffer|...
//   barrier execution=workgroup scope=workgroup semantics=workgroup|...
//     ->    barrier execution=workgroup scope=device semantics=buffer|workgroup|...
//
// The one that remains has the wider of each scope, and the semantics of both.
#include <weft/effects.h>
#include <weft/passes.h>

#include <algorithm>

namespace weft {

Result<bool> pass::merge_barriers(Shader &shader, const PipelineOptions &) {
  if (shader.op_counts()[Op::barrier] < 2)
    return false;
  // This scope neither contains a subgroup nor lies within one.
  const auto is_for_shader_calls = [&](Value v) {
    return shader.get(v, attr::scope) == Scope::shader_call;
  };
  bool changed = false;
  Value earlier;
  for (const Value v : shader.walk()) {
    if (shader.op(v) != Op::barrier || shader.get(v, attr::phase) != BarrierPhase::whole) {
      if (earlier && (shader.is(v, Trait::structure) || !can_reorder(shader, v)))
        earlier = {};
    } else if (!earlier || is_for_shader_calls(earlier) != is_for_shader_calls(v)) {
      earlier = v;
    } else {
      for (const Field<Scope> field : {attr::execution, attr::scope})
        shader.set(earlier, field, std::max(shader.get(earlier, field), shader.get(v, field)));
      shader.set(earlier, attr::semantics,
                 shader.get(earlier, attr::semantics) | shader.get(v, attr::semantics));
      shader.remove(v);
      changed = true;
    }
  }
  return changed;
}

} // namespace weft
