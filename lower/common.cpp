// Sums of indices, initializers as stores, and the roots of pointers.
#include "lower/common.h"

#include <weft/numbers.h>
#include <weft/pointers.h>

namespace weft {

namespace {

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

void store_initializer(Builder &b, Value variable) {
  Shader &shader = b.shader();
  const Value initializer = std::exchange(shader.variable(variable).initializer, {});
  if (!initializer)
    return;
  const uint32_t limit = shader.context().limits.type_size;
  if (shader.leaf_count(shader.type(initializer)) > limit)
    over_limit(limit, "parts in one value", "type_size");
  store_constant(b, variable, initializer);
}

PointerRoots::PointerRoots(const Shader &shader) : roots_(shader), escapes_(shader) {
  for (const Variable &variable : shader.variables())
    roots_[variable.value] = variable.value;
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    const Operands operands = shader.operands(v);
    if (shader.is(v, Trait::deref))
      roots_[v] = root(operands[0]);
    const bool plain = selects_part(op) || (op == Op::load && shader.type(v).is_plain()) ||
                       (op == Op::store && shader.type(operands[1]).is_plain());
    if (plain)
      continue;
    for (const Value operand : operands)
      escapes_[root(operand)] = true;
  }
}

} // namespace weft
