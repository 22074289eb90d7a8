// Loads inputs and stores outputs one component at a time. Unused loads are then dead.
//
//   v: f32x2 = load_input 0    ->    x = load_input 0;  y = load_input 0 first_component=1
#include "lower/lower_each.h"

#include <weft/op_properties.h>
#include <weft/passes.h>

namespace weft {

Result<bool> pass::scalarize_io(Shader &shader, const PipelineOptions &) {
  Builder b(shader);
  return lower_each(b, [&](Value v) {
    const Op op = shader.op(v);
    if (family_of(op) != OpFamily::io)
      return false;
    const bool stores = shader.is(v, Trait::store);
    const Type type = shader.type(stores ? shader.operand(v, 0) : v);
    if (!type.is_vector() || type.components() > 4)
      return false;
    const uint32_t step = has_location(op) && type.width() == 64 ? 2 : 1;
    Value parts[4];
    for (uint32_t i = 0; i < type.components(); ++i) {
      const Value stored = stores ? b.extract(shader.operand(v, 0), i) : Value{};
      parts[i] = b.copy(v);
      shader.set(parts[i], attr::first_component, shader.get(v, attr::first_component) + i * step);
      if (stores)
        shader.set_operand(parts[i], 0, stored);
      else
        shader.set_type(parts[i], type.component());
    }
    shader.replace(v, stores ? Value{} : b.vector(std::span(parts, type.components())));
    return true;
  });
}

} // namespace weft
