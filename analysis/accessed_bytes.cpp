// Splits an explicit address into a base and a constant.
//
//   ((i + 1) << 4) + (j << 2) + 8    ->    16 * i + 4 * j, and 24
//
// Sums, shifts and products with constants are taken apart, which is exact in wrapping arithmetic.
// Any other value is a term of the base.
#include <weft/alias.h>
#include <weft/numbers.h>
#include <weft/type_layout.h>

namespace weft {

namespace {

using ScaledValue = AccessedBytes::Term;

class SumSplitter {
public:
  SumSplitter(const Shader &shader, AccessedBytes &bytes) : shader_(shader), bytes_(bytes) {}

  void split(Value sum) {
    bytes_.width = shader_.type(sum).width();
    // The constant comes off first, so that it is found even if the rest has too many terms.
    uint64_t constant = 0;
    for (uint32_t i = 0; i < 4 && shader_.op(sum) == Op::iadd; ++i) {
      const uint32_t side = shader_.is_constant(shader_.operand(sum, 0)) ? 0 : 1;
      const std::optional<uint64_t> bits = shader_.constant_bits(shader_.operand(sum, side));
      if (!bits)
        break;
      constant += *bits;
      sum = shader_.operand(sum, 1 - side);
    }
    if (!add(sum, 1)) {
      bytes_.base = {{{sum, 1}}};
      bytes_.offset = 0;
    }
    bytes_.offset += constant;
    bytes_.offset &= width_mask(bytes_.width);
    std::ranges::sort(bytes_.base, std::greater(), [](ScaledValue it) { return it.value.id; });
  }

private:
  // Returns false if the base has no room for the terms. The steps bound the recursion.
  bool add(Value v, uint64_t scale) {
    if (const std::optional<uint64_t> constant = shader_.constant_bits(v)) {
      bytes_.offset += *constant * scale;
      return true;
    }
    const Op op = steps_left_ != 0 ? shader_.op(v) : Op::none;
    steps_left_ -= steps_left_ != 0 ? 1 : 0;
    const Operands operands = shader_.operands(v);
    if (op == Op::iadd || op == Op::isub)
      return add(operands[0], scale) && add(operands[1], op == Op::iadd ? scale : -scale);
    if (op == Op::bitcast && shader_.type(operands[0]).is_scalar() &&
        shader_.type(operands[0]).is_integer())
      return add(operands[0], scale);
    for (uint32_t i = 0; op == Op::imul && i < 2; ++i) {
      if (const std::optional<uint64_t> factor = shader_.constant_bits(operands[i]))
        return add(operands[1 - i], scale * *factor);
    }
    if (op == Op::shl) {
      if (const uint64_t count = shader_.constant_bits(operands[1]).value_or(bytes_.width);
          count < bytes_.width)
        return add(operands[0], scale << count);
    }
    return add_term(v, scale);
  }

  bool add_term(Value v, uint64_t scale) {
    auto *term = std::ranges::find(bytes_.base, v, &ScaledValue::value);
    if (term == bytes_.base.end())
      term = std::ranges::find(bytes_.base, Value{}, &ScaledValue::value);
    if (term == bytes_.base.end())
      return false;
    scale = (scale + term->scale) & width_mask(bytes_.width);
    *term = {scale != 0 ? v : Value{}, scale};
    return true;
  }

  const Shader &shader_;
  AccessedBytes &bytes_;
  uint32_t steps_left_ = 24;
};

} // namespace

uint64_t AccessedBytes::hash_of_base(const Context &context) const {
  uint64_t hash = hash_combine(hash_seed(context), pair_key(buffer.id, uint32_t(storage)));
  for (const Term &term : base)
    hash = hash_combine(hash, pair_key(term.value.id, static_cast<uint32_t>(term.scale)));
  return hash;
}

AccessedBytes accessed_bytes(const Shader &shader, Value access) {
  const Op op = shader.op(access);
  const Type data = accessed_type(shader, access);
  AccessedBytes bytes{.size = data.components() * component_bytes(data),
                      .storage = shader.get(access, attr::storage),
                      .in_heap = shader.get(access, attr::in_heap)};
  Value sum = shader.operand(access, 0);
  if (takes_buffer_slot(op)) {
    bytes.buffer = std::exchange(sum, shader.operand(access, 1));
  } else if (shader.type(sum).is_vector()) { // two words
    bytes.buffer = sum;
    bytes.width = 64;
    return bytes;
  } else if (takes_global_address(op) && shader.op(sum) == Op::iadd &&
             shader.op(shader.operand(sum, 1)) == Op::u2u &&
             bytes.storage != Storage::physical) { // a descriptor's address + an offset
    bytes.buffer = shader.operand(sum, 0);
    sum = shader.operand(shader.operand(sum, 1), 0);
  }
  SumSplitter(shader, bytes).split(sum);
  return bytes;
}

Alias compare_bytes(const AccessedBytes &a, const AccessedBytes &b) {
  if (!a.has_base_of(b))
    return Alias::may;
  const uint64_t mask = width_mask(a.width);
  const uint64_t forward = (b.offset - a.offset) & mask;
  if (forward == 0 && a.size == b.size)
    return Alias::must;
  return forward >= a.size && (-forward & mask) >= b.size ? Alias::no : Alias::may;
}

} // namespace weft
