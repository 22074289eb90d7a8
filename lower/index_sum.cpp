// Emits the arithmetic of a sum of indices.
#include "lower/index_sum.h"

#include <weft/numbers.h>

namespace weft {

void Sum::add(Builder &b, Type type, Value index, uint64_t scale) {
  const Shader &shader = b.shader();
  const uint32_t width = shader.type(index).width();
  if (const std::optional<uint64_t> bits = shader.constant_bits(index)) {
    constant += static_cast<uint64_t>(sign_extend(*bits, width)) * scale;
    return;
  }
  Value term = width == type.width() ? index : b.emit(Op::s2s, type, {index});
  if (scale != 1)
    term = b.emit(Op::imul, type, {term, b.shader().constant(type, scale)});
  dynamic = dynamic ? b.emit(Op::iadd, type, {dynamic, term}) : term;
}

Value Sum::value(Builder &b, Type type) const {
  const Value known = b.shader().constant(type, constant);
  if (!dynamic)
    return known;
  return constant == 0 ? b.bitcast(dynamic, type) : b.emit(Op::iadd, type, {dynamic, known});
}

} // namespace weft
