// A shader's interned constants.
#include "ir/fail.h"
#include "ir/hashed_value.h"
#include "ir/internals.h"
#include "ir/mix.h"
#include "ir/op_groups.h"

#include <weft/shader.h>

namespace weft {

namespace {

uint32_t hash_of(const Context &context, Op op, Type type, std::span<const Value> operands,
                 uint64_t bits) {
  uint64_t state =
      mix(hash_seed(context) ^ bits >> 32, uint64_t{type.bits} << 4 | static_cast<uint64_t>(op));
  for (const Value operand : operands)
    state = mix(state, operand.id);
  return static_cast<uint32_t>(mix_in_runs(state, static_cast<uint32_t>(bits)));
}

} // namespace

void Shader::index_constants() {
  Vec<HashedValue> known = std::move(constant_index_);
  if (known.empty()) { // a clone or a decoded shader has constants, but no index yet
    for (Value v = {1}; v.id < value_bound(); ++v.id) {
      if (is_constant_or_undef(op(v)))
        known.push_back(
            {v, hash_of(context(), op(v), type(v), raw_operands(*this, v), attrs(v).bits)});
    }
    constant_count_ = known.size();
  }
  constant_index_.resize_zeroed(std::bit_ceil(constant_count_ * 2 + 64));
  rehash(known, constant_index_);
}

Value Shader::intern(Op op, Type type, std::span<const Value> operands, uint64_t bits) {
  if (constant_count_ * 4 >= constant_index_.size() * 3) [[unlikely]]
    index_constants();
  const uint32_t mask = constant_index_.size() - 1;
  const uint32_t hash = hash_of(context(), op, type, operands, bits);
  for (uint32_t slot = hash;; slot += run_step) {
    HashedValue &entry = constant_index_[slot & mask];
    if (!entry.value) {
      entry = {create(op, type, operands, {bits}), hash};
      ++constant_count_;
      return entry.value;
    }
    if (entry.hash != hash)
      continue;
    const Instruction &found = (*this)[entry.value];
    if (found.attrs.bits == bits && found.type == type && found.op == op &&
        found.operand_count == operands.size() &&
        (operands.empty() || std::memcmp(operands_.data() + found.first_operand, operands.data(),
                                         operands.size_bytes()) == 0)) {
      spend(*this, operands.size());
      return entry.value;
    }
  }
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

std::optional<uint64_t> Shader::constant_bits(Value v, uint32_t component) const {
  if (op(v) == Op::composite && type(v).is_vector() && component < operands(v).size())
    v = operand(v, component);
  else if (component != 0)
    return std::nullopt;
  if (op(v) != Op::constant)
    return std::nullopt;
  return attrs(v).bits;
}

} // namespace weft
