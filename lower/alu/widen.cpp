// Computes 8- and 16-bit arithmetic in 32 bits.
//
//   %2: u16 = udiv %0, %1    ->    %3: u32 = u2u %0;  %4: u32 = u2u %1
//                                  %5: u32 = udiv %3, %4;  %2: u16 = u2u %5
//
// The next op then extends what this one truncated. That becomes a mask, or nothing where the high
// bits do not matter. So narrow values remain only where memory or the interface gives or takes
// one.
#include "lower/alu/lower_alu.h"

#include "lower/formula.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>

namespace weft::alu_lowering {

namespace {

enum class Extension : uint8_t { any, zeros, sign };

// What the bits above a narrow integer must be for `op` to give the right low bits.
Extension extension_for(Op op) {
  using enum Op;
  switch (op) {
  case iadd:
  case isub:
  case imul:
  case ineg:
  case iand:
  case ior:
  case ixor:
  case inot:
  case shl:
  case bitfield_insert:
  case bitfield_sextract:
  case bitfield_uextract:
    return Extension::any;
  default:
    return traits_of(op).has(Trait::signed_operands) ? Extension::sign : Extension::zeros;
  }
}

bool is_integer_conversion(Op op) { return op == Op::u2u || op == Op::s2s; }

// The word that a narrow scalar was truncated from, or none.
Value truncated_word(const Shader &shader, Value v) {
  for (size_t steps = 0;; ++steps) {
    const Op op = shader.op(v);
    const Value from = shader.is(v, Trait::alu) ? shader.operand(v, 0) : Value{};
    if (op == Op::bitcast && shader.type(from).is_scalar()) {
      v = from;
    } else if (op == Op::extract && shader.op(from) == Op::construct) {
      v = shader.operand(from, shader.get(v, attr::index));
    } else {
      shader.charge_budget(steps);
      return is_integer_conversion(op) && shader.type(from).width() == 32 ? from : Value{};
    }
  }
}

// The bits of a narrow scalar of any kind, in the low end of a u32.
Value extend(Builder &b, Value v, Extension extension) {
  const Formula f(b);
  const uint32_t width = b.shader().type(v).width();
  const Value source = truncated_word(b.shader(), v);
  if (!source)
    return f.convert(extension == Extension::sign ? Op::s2s : Op::u2u,
                     b.shader().type(v).is_integer() ? v : f.as(types::u32.with_width(width), v),
                     types::u32);
  const Value word = f.as(types::u32, source);
  if (extension == Extension::sign)
    return f(Op::sshr, {f(Op::shl, {word, 32 - width}), 32 - width});
  return extension == Extension::zeros ? f(Op::iand, {word, width_mask(width)}) : word;
}

// The low bits of a word, as a narrow scalar of any kind.
Value truncate(Builder &b, Value word, Type type) {
  const Formula f(b);
  const Type integer = type.is_integer() ? type : types::u32.with_width(type.width());
  return f.as(type, f.convert(Op::u2u, word, integer));
}

// The operands from this one on are counts of bits, or an exponent.
uint32_t first_count(Op op) {
  switch (op) {
  case Op::shl:
  case Op::sshr:
  case Op::ushr:
  case Op::ldexp:
  case Op::bitfield_sextract:
  case Op::bitfield_uextract:
    return 1;
  case Op::bitfield_insert:
    return 2;
  default:
    return UINT32_MAX;
  }
}

bool gives_count(Op op) {
  return op == Op::bit_count || op == Op::find_lsb || op == Op::find_smsb || op == Op::find_umsb ||
         op == Op::frexp_exponent;
}

Value exponent_in_word(const Formula &f, Value exponent, uint32_t width) {
  constexpr int32_t enough = 4096; // to take any float to zero or to infinity
  return f.convert(Op::s2s, width == 64 ? f(Op::sclamp, {exponent, -enough, enough}) : exponent,
                   types::i32);
}

Value pack_parts(Builder &b, Value vector, uint32_t first, uint32_t count) {
  const Formula f(b);
  const uint32_t width = b.shader().type(vector).width();
  Value word;
  for (uint32_t i = 0; i < count; ++i) {
    const Value bits =
        extend(b, b.extract(vector, first + i), i + 1 == count ? Extension::any : Extension::zeros);
    word = i == 0 ? bits : f(Op::ior, {word, f(Op::shl, {bits, i * width})});
  }
  return word;
}

} // namespace

Value resize_counts(Builder &b, Value v) {
  Shader &shader = b.shader();
  const Formula f(b);
  const Op op = shader.op(v);
  const Type type = shader.type(v);
  if (gives_count(op) && type.width() != 32)
    return f.convert(Op::s2s, b.emit(op, types::i32, {shader.operand(v, 0)}, shader.attrs(v)),
                     type);
  Value operands[4];
  const uint32_t count = shader.operands(v).size();
  bool is_resized = false;
  for (uint32_t i = 0; i < count; ++i) {
    operands[i] = shader.operand(v, i);
    const uint32_t width = shader.type(operands[i]).width();
    if (i < first_count(op) || width == 32)
      continue;
    operands[i] = op == Op::ldexp ? exponent_in_word(f, operands[i], width)
                                  : f.convert(Op::u2u, operands[i], types::u32);
    is_resized = true;
  }
  return is_resized ? b.emit(op, type, std::span(operands, count), shader.attrs(v)) : Value{};
}

Value widen(Builder &b, Value v) {
  const Shader &shader = b.shader();
  const Formula f(b);
  const Op op = shader.op(v);
  const Type type = shader.type(v);
  const bool only_moves = op == Op::select;
  if (!type.is_scalar() || is_in(op, OpFamily::geometry))
    return {};
  // A promise not to wrap is about the narrow type, and the high bits here may be anything.
  const bool has_controls = has_float_controls(op);
  const Attrs attrs = has_controls ? shader.attrs(v) : Attrs{};
  const Attrs controls = {attrs.bits & (attr::exact.mask() | attr::fast_math.mask())};

  Value operands[4];
  const uint32_t count = shader.operands(v).size();
  bool has_narrow = is_narrow(type);
  for (uint32_t i = 0; i < count; ++i) {
    operands[i] = shader.operand(v, i);
    const Type from = shader.type(operands[i]);
    if (!is_narrow(from))
      continue;
    has_narrow = true;
    operands[i] = from.is_float() && !only_moves
                      ? f.convert(Op::f2f, operands[i], types::f32, controls)
                      : extend(b, operands[i], only_moves ? Extension::any : extension_for(op));
  }
  if (!has_narrow || (!type.is_float() && has_controls && attrs.get(attr::saturate)))
    return {};
  if (!is_narrow(type))
    return b.emit(op, type, std::span(operands, count), attrs);
  if (!type.is_float() || only_moves)
    return truncate(b, b.emit(op, types::u32, std::span(operands, count), attrs), type);
  const Value wide = b.emit(op, types::f32, std::span(operands, count), controls);
  return b.emit(Op::f2f, type, {wide}, attrs);
}

Value lower_narrow_conversion(Builder &b, Value v, bool is_native) {
  const Shader &shader = b.shader();
  const Formula f(b);
  const Op op = shader.op(v);
  const Value from = shader.operand(v, 0);
  const Type type = shader.type(v);
  const uint32_t width = shader.type(from).width();
  const bool is_truncated = width < 32 && truncated_word(shader, from);
  if (is_native && !is_truncated)
    return {};
  // The u2u between a word and a narrow type is what everything else comes down to.
  if (width == 32)
    return op == Op::s2s ? truncate(b, from, type) : Value{};
  if (width == 64)
    return truncate(b, f.convert(Op::u2u, from, types::u32), type);
  if (type.width() == 32 && !is_truncated) {
    if (op == Op::u2u)
      return {};
    const Value top = f(Op::shl, {f.convert(Op::u2u, from, type), 32 - width});
    return f(Op::sshr, {top, 32 - width});
  }
  const Value word = extend(b, from, type.width() <= width ? Extension::any : extension_for(op));
  return type.width() < 32 ? truncate(b, word, type) : f.convert(op, word, type);
}

Value lower_packing_bitcast(Builder &b, Value v) {
  const Shader &shader = b.shader();
  const Formula f(b);
  const Value from = shader.operand(v, 0);
  const Type source = shader.type(from);
  const Type type = shader.type(v);
  constexpr Type pair = types::u32.vector(2);
  if (source.is_vector() && is_narrow(source) && type.is_scalar()) {
    const uint32_t count = source.components();
    if (type.width() == 64)
      return f.as(type, b.vector({pack_parts(b, from, 0, count / 2),
                                  pack_parts(b, from, count / 2, count / 2)}));
    const Value word = pack_parts(b, from, 0, count);
    return is_narrow(type) ? truncate(b, word, type) : f.as(type, word);
  }
  if (!type.is_vector() || !is_narrow(type) || !source.is_scalar())
    return {};
  const Value words = is_narrow(source) ? extend(b, from, Extension::any)
                                        : f.as(source.width() == 64 ? pair : types::u32, from);
  Value parts[8];
  for (uint32_t i = 0; i < type.components(); ++i) {
    const uint32_t bit = i * type.width();
    parts[i] = truncate(b, f(Op::ushr, {b.extract(words, bit / 32), bit % 32}), type.component());
  }
  return b.vector(std::span(parts, type.components()));
}

} // namespace weft::alu_lowering
