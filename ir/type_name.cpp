// Spells a type for a message, as the text form does.
#include "ir/type_name.h"

#include "ir/fail.h"

namespace weft {

std::string type_name(const Shader &shader, Type type) {
  if (!shader.is_valid(type))
    return join({"type ", type.bits});
  if (type.is_pointer())
    return join(
        {"ptr<", name_of(type.storage()), ", ", type_name(shader, shader.pointee(type)), ">"});
  if (type.is_vector())
    return join({type_name(shader, type.component()), "x", type.components()});
  if (type.is(Kind::matrix))
    return join({"matrix<", type_name(shader, type.column()), ", ", type.columns(), ">"});
  if (type.is_integer() || type.is(Kind::float_))
    return join({type.is_float() ? "f" : type.is(Kind::sint) ? "i" : "u", type.width()});
  return std::string(name_of(type.kind()));
}

} // namespace weft
