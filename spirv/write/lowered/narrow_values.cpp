// Holds 8- and 16-bit values in 32 bits while they are only moved.
//
// A device may store such values without having their arithmetic. SPIR-V then allows only loads,
// stores and conversions of them, but scalarizing, bounds checks and registers also move them
// about.
//
//   a: u16 = load p                    a: u16 = load p;  wide: u32 = u2u a
//   x: u16 = select c, a, 0      ->    x: u32 = select c, wide, 0
//   store q, x                         narrow: u16 = u2u x;  store q, narrow
//
// A type is left alone if anything computes with it, since its arithmetic is needed anyway.
#include "spirv/write/lowered/lowered.h"
#include "spirv/write/lowered/moves.h"

#include <weft/numbers.h>
#include <weft/pointers.h>

namespace weft::spirv::write {

namespace {

class Widener {
public:
  Widener(Shader &shader, Type scalar)
      : shader_(shader), scalar_(scalar), b_(shader), narrow_types_(shader) {}

  void run() {
    Vec<Value> users(shader_.context());
    for (const Value v : shader_.walk()) {
      if (!touches(shader_, v, [&](Type type) { return is_narrow(type); }))
        continue;
      if (!is_move(v) && !is_allowed(v))
        return;
      users.push_back(v);
    }
    for (const Value v : users) {
      b_.before(v);
      is_move(v) ? widen(v) : narrow_operands(v);
    }
  }

private:
  bool is_narrow(Type type) const {
    return type.is_plain() && type.width() == scalar_.width() &&
           (scalar_.is_integer() ? type.is_integer() : type.is(Kind::float_));
  }

  // A bitcast that changes the sign, or one between a word and two halves.
  bool is_simple_bitcast(Value v) const {
    const Type to = shader_.type(v);
    const Type from = shader_.type(shader_.operand(v, 0));
    if (scalar_.is_integer())
      return is_narrow(to) && is_narrow(from);
    return to == types::u32 || from == types::u32;
  }

  bool is_move(Value v) const {
    switch (shader_.op(v)) {
    case Op::construct:
    case Op::shuffle:
      return shader_.type(v).is_plain();
    case Op::extract:
    case Op::insert:
      return shader_.type(shader_.operand(v, 0)).is_plain();
    case Op::bitcast:
      return is_simple_bitcast(v);
    default:
      return passes_values_on(shader_, v) && !shader_.type(v).is_pointer();
    }
  }

  // What the storage capabilities allow.
  bool is_allowed(Value v) const {
    const Op op = shader_.op(v);
    if (op == Op::load || op == Op::store || shader_.is(v, Trait::deref))
      return !is_local(shader_.type(shader_.operand(v, 0)));
    return op == Op::f2f || op == Op::s2s || op == Op::u2u;
  }

  Value wide_constant(Value v) {
    const Type type = shader_.type(v);
    const Type wide = type.with_width(32);
    Vec<Value> parts(shader_.context());
    for (uint32_t i = 0; i < type.components(); ++i) {
      const uint64_t bits = shader_.constant_bits(v, i).value_or(0);
      parts.push_back(shader_.constant(
          wide.component(), type.is_float() ? float_bits(wide, float_value(type, bits)) : bits));
    }
    return type.is_scalar() ? parts[0] : shader_.composite(wide, parts);
  }

  void widen(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value operand = shader_.operand(v, i);
      if (const Type type = shader_.type(operand); is_narrow(type))
        shader_.set_operand(v, i,
                            shader_.is(operand, Trait::global)
                                ? wide_constant(operand)
                                : b_.convert(operand, type.with_width(32)));
    }
    const bool gives_narrow = is_narrow(shader_.type(v));
    if (gives_narrow)
      narrow_types_[v] = shader_.type(v);
    if (shader_.op(v) == Op::bitcast && scalar_.is_float())
      shader_.set_op(v, gives_narrow ? Op::unpack_half2x16 : Op::pack_half2x16);
    retype_result(shader_, v,
                  [&](Type type) { return is_narrow(type) ? type.with_width(32) : type; });
  }

  void narrow_operands(Value v) {
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      const Value operand = shader_.operand(v, i);
      if (const Type type = narrow_types_[operand])
        shader_.set_operand(v, i, b_.convert(operand, type));
    }
  }

  Shader &shader_;
  Type scalar_; // stands for the integers of either sign
  Builder b_;
  ValueMap<Type> narrow_types_; // of the values that have been widened
};

} // namespace

void bitcast_halves_as_pairs(Shader &shader) {
  Builder b(shader);
  // The operand of `v`, if that is an `op` from one of these types to the other.
  const auto source_of = [&](Value v, Op op, Type from, Type to) {
    const bool matches =
        shader.op(v) == op && shader.type(v) == to && shader.type(shader.operand(v, 0)) == from;
    return matches ? shader.operand(v, 0) : Value{};
  };
  using types::f16, types::u16, types::u32;
  for (const Value v : shader.walk()) {
    b.before(v);
    if (const Value bits = source_of(v, Op::u2u, u16, u32)) {
      if (const Value half = source_of(bits, Op::bitcast, f16, u16))
        shader.replace(v, b.bitcast(b.vector({half, shader.zero(f16)}), u32));
    } else if (const Value narrow = source_of(v, Op::bitcast, u16, f16)) {
      const Value word = source_of(narrow, Op::u2u, u32, u16);
      shader.replace(v,
                     b.extract(b.bitcast(word ? word : b.convert(narrow, u32), f16.vector(2)), 0));
    }
  }
}

void widen_narrow_values(Shader &shader, bool has_float16) {
  Widener(shader, types::u8).run();
  Widener(shader, types::u16).run();
  if (!has_float16)
    Widener(shader, types::f16).run();
}

} // namespace weft::spirv::write
