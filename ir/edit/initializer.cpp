// Turns a variable's initializer into stores.
#include "support/fail.h"

#include <weft/edit.h>

namespace weft {

namespace {

// The depth of types bounds the recursion.
void store_constant(Builder &b, Value pointer, Value constant) {
  Shader &shader = b.shader();
  const Type type = shader.type(constant);
  if (!type.is_aggregate()) {
    if (shader.op(constant) != Op::undef)
      b.store(pointer, constant);
    return;
  }
  for (uint32_t i = 0; i < shader.child_count(type); ++i) {
    const Value child = b.child(pointer, i);
    store_constant(b, child, b.extract(constant, i));
  }
}

} // namespace

bool store_initializer(Builder &b, Value variable) {
  Shader &shader = b.shader();
  const Value initializer = std::exchange(shader.variable(variable).initializer, {});
  if (!initializer)
    return false;
  const uint32_t limit = shader.context().limits.type_size;
  if (shader.leaf_count(shader.type(initializer)) > limit)
    over_limit(limit, "parts in one value", "type_size");
  store_constant(b, variable, initializer);
  return true;
}

} // namespace weft
