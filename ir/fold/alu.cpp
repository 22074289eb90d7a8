// Evaluates an ALU op by its family, and defines the ops that move, pack and unpack components.
#include "ir/fold/alu_parts.h"

#include <algorithm>
#include <cmath>

namespace weft {

namespace {

using alu::Call;

// Component 0 holds the lowest bits.
uint64_t recast_component(const Call &call, uint32_t i) {
  const uint32_t from = call.operands[0].type.width();
  const uint32_t to = call.type.width();
  if (to <= from)
    return call.bits(0, i * to / from) >> (i * to % from) & width_mask(to);
  uint64_t bits = 0;
  for (uint32_t part = 0; part < to / from; ++part)
    bits |= call.bits(0, i * (to / from) + part) << part * from;
  return bits;
}

uint64_t moved_component(Call &call, uint32_t i) {
  const uint32_t count = call.operands[0].type.components();
  const std::span<const uint64_t> first(call.operands[0].components, count);
  switch (call.op) {
  case Op::construct:
    return call.bits(i, 0);
  case Op::extract:
    return first[call.attrs.get(attr::index)];
  case Op::insert:
    return i == call.attrs.get(attr::index) ? call.bits(1, 0) : first[i];
  case Op::shuffle: {
    const uint32_t source = call.attrs.get(attr::lanes)[i];
    return source < count ? first[source] : call.bits(1, source - count);
  }
  case Op::extract_dynamic:
    return call.require(call.bits(1, 0) < count) ? first[call.bits(1, 0)] : 0;
  case Op::insert_dynamic:
    call.require(call.bits(2, 0) < count);
    return i == call.bits(2, 0) ? call.bits(1, 0) : first[i];
  case Op::select:
    return call.bits(call.bits(0, i) != 0 ? 1 : 2, i);
  case Op::bitcast:
    return recast_component(call, i);
  case Op::any:
    return std::ranges::count(first, uint64_t{0}) != std::ssize(first) ? 1 : 0;
  case Op::all:
    return std::ranges::count(first, uint64_t{0}) == 0 ? 1 : 0;
  default:
    return first[i];
  }
}

// One of the equal fields of a packed word. A half has no scale.
struct PackedField {
  uint32_t width;
  float lowest;
  float scale;
};

PackedField field_of(Op op) {
  switch (op) {
  case Op::pack_snorm4x8:
  case Op::unpack_snorm4x8:
    return {8, -1, 127};
  case Op::pack_unorm4x8:
  case Op::unpack_unorm4x8:
    return {8, 0, 255};
  case Op::pack_snorm2x16:
  case Op::unpack_snorm2x16:
    return {16, -1, 32767};
  case Op::pack_unorm2x16:
  case Op::unpack_unorm2x16:
    return {16, 0, 65535};
  default:
    return {16, 0, 0};
  }
}

uint64_t pack(Call &call) {
  const PackedField field = field_of(call.op);
  uint64_t word = 0;
  for (uint32_t i = 0; i < 32 / field.width; ++i) {
    const auto number = static_cast<float>(call.number(0, i));
    uint64_t bits = 0;
    if (field.scale == 0)
      bits = float_bits(types::f16, number);
    else if (call.require(!std::isnan(number)))
      bits = static_cast<uint64_t>(std::lrint(std::clamp(number, field.lowest, 1.F) * field.scale));
    word |= (bits & width_mask(field.width)) << i * field.width;
  }
  return word;
}

uint64_t unpack(const Call &call, uint32_t i) {
  const PackedField field = field_of(call.op);
  const uint64_t bits = call.bits(0, 0) >> i * field.width & width_mask(field.width);
  if (field.scale == 0)
    return float_bits(types::f32, float_value(types::f16, bits));
  const float whole = field.lowest < 0 ? static_cast<float>(sign_extend(bits, field.width))
                                       : static_cast<float>(bits);
  return float_bits(types::f32, std::max(whole / field.scale, field.lowest));
}

} // namespace

bool evaluate_alu(Op op, Type type, Attrs attrs, std::span<const AluOperand> operands,
                  uint64_t *result) {
  Call call{op, type, attrs, operands};
  const uint32_t count = type.components();
  switch (family_of(op)) {
  default: { // a componentwise op
    const auto component =
        operands[0].type.is_float() ? alu::float_component : alu::integer_component;
    for (uint32_t i = 0; i < count; ++i)
      result[i] = component(call, i) & width_mask(type.width());
    break;
  }
  case OpFamily::move:
  case OpFamily::any_all:
    for (uint32_t i = 0; i < count; ++i)
      result[i] = moved_component(call, i);
    break;
  case OpFamily::pack:
    result[0] = pack(call);
    break;
  case OpFamily::unpack:
    for (uint32_t i = 0; i < count; ++i)
      result[i] = unpack(call, i);
    break;
  case OpFamily::geometry:
    alu::float_geometry(call, result);
    break;
  case OpFamily::dot:
    result[0] = alu::integer_dot(call) & width_mask(type.width());
    break;
  }
  return call.defined;
}

} // namespace weft
