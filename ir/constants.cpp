// A shader's interned constants.
#include "ir/internals.h"
#include "support/fail.h"

#include <weft/hash_table.h>
#include <weft/op_properties.h>
#include <weft/shader.h>

namespace weft {

namespace {

uint64_t hash_of(const Context &context, Op op, Type type, std::span<const Value> operands,
                 uint64_t bits) {
  uint64_t state =
      hash_combine(hash_seed(context) ^ bits >> 32, pair_key(type.bits, static_cast<uint32_t>(op)));
  for (const Value operand : operands)
    state = hash_combine(state, operand.id);
  return hash_sequential(state, static_cast<uint32_t>(bits));
}

} // namespace

// A clone or a decoded shader has constants, but no index yet.
void Shader::index_constants() {
  for (Value v = {1}; v.id < value_bound(); ++v.id) {
    if (!is_constant_or_undef(op(v)))
      continue;
    const uint64_t hash = hash_of(context(), op(v), type(v), raw_operands(*this, v), attrs(v).bits);
    constant_index_.find_or_insert(hash, [](Value) { return false; }).item = v;
  }
}

Value Shader::intern(Op op, Type type, std::span<const Value> operands, uint64_t bits) {
  if (constant_index_.empty()) [[unlikely]]
    index_constants();
  const auto is_same = [&](Value candidate) {
    const Instruction &known = (*this)[candidate];
    return known.attrs.bits == bits && known.type == type && known.op == op &&
           std::ranges::equal(raw_operands(*this, candidate), operands);
  };
  const auto [constant, is_new] =
      constant_index_.find_or_insert(hash_of(context(), op, type, operands, bits), is_same);
  if (is_new)
    constant = create(op, type, operands, {bits});
  else
    charge_budget(operands.size());
  return constant;
}

Value Shader::constant(Type scalar, uint64_t bits) {
  return intern(Op::constant, scalar, {}, bits & ~uint64_t{0} >> ((64 - scalar.width()) & 63));
}

Value Shader::composite(Type type, std::span<const Value> children) {
  return intern(Op::composite, type, children, 0);
}

Value Shader::splat(Type plain, uint64_t bits) {
  const Value scalar = constant(plain.component(), bits);
  if (plain.components() == 1)
    return scalar;
  const Vec<Value> children(context(), plain.components(), scalar);
  return composite(plain, children);
}

Value Shader::zero(Type type) {
  return type.is_plain() ? splat(type, 0) : intern(Op::null, type, {}, 0);
}

Value Shader::undef(Type type) { return intern(Op::undef, type, {}, 0); }

Value Shader::string(std::string_view text) {
  const Name name = add_text(text);
  const Value v = create(Op::string, Type::make(Kind::string), {});
  edit(v).link = {name.offset};
  return v;
}

} // namespace weft
