// Packed results and raw texels, from ordinary ALU instructions.
#include "spirv/write/prepare/texels.h"

#include <weft/numbers.h>

namespace weft::spirv::write {

namespace {

// The float formats of 10 and 11 bits are halves without the sign and the lowest bits.
uint32_t bits_dropped_from_half(uint32_t width) { return width == 16 ? 0 : 15 - width; }

double normalized_scale(Encoding encoding, uint32_t width) {
  return static_cast<double>(width_mask(encoding == Encoding::snorm ? width - 1 : width));
}

Value with_real(Builder &b, Op op, Value v, double number) {
  return b.alu(op, {v, b.real(b.shader().type(v), number)});
}

Value insert_bits(Builder &b, Value word, Value bits, uint32_t offset, uint32_t width) {
  return b.emit(Op::bitfield_insert, types::u32, {word, bits, b.u32(offset), b.u32(width)});
}

// A channel of up to 32 bits as it lies in memory. The bits above `width` are unspecified.
Value encode(Builder &b, Value channel, Encoding encoding, uint32_t width) {
  if (encoding >= Encoding::sint || width == 32)
    return b.bitcast(channel, types::u32);
  if (encoding == Encoding::float_) {
    const Value half = b.emit(Op::pack_half2x16, types::u32, {b.vector({channel, b.f32(0)})});
    return with_number(b, Op::ushr, half, bits_dropped_from_half(width));
  }
  const Value least = b.f32(encoding == Encoding::snorm ? -1 : 0);
  const Value scaled = with_real(b, Op::fmul, b.alu(Op::fclamp, {channel, least, b.f32(1)}),
                                 normalized_scale(encoding, width));
  return b.emit(Op::f2s, types::u32, {b.alu(Op::fround_even, {scaled})});
}

Value decode(Builder &b, Value word, uint32_t offset, Encoding encoding, uint32_t width) {
  const bool is_signed = encoding == Encoding::sint || encoding == Encoding::snorm;
  const Type integer = is_signed ? types::i32 : types::u32;
  if (width == 32)
    return b.bitcast(word, encoding == Encoding::float_ ? types::f32 : integer);
  const Value bits = b.emit(is_signed ? Op::bitfield_sextract : Op::bitfield_uextract, integer,
                            {word, b.u32(offset), b.u32(width)});
  if (encoding >= Encoding::sint)
    return bits;
  if (encoding == Encoding::float_) {
    const Value half = with_number(b, Op::shl, bits, bits_dropped_from_half(width));
    return b.extract(b.emit(Op::unpack_half2x16, types::f32.vector(2), {half}), 0);
  }
  // The store clamps, so the most negative number needs no special case.
  return with_real(b, Op::fdiv, b.convert(bits, types::f32), normalized_scale(encoding, width));
}

} // namespace

Scalars split(Builder &b, Value vector) {
  Scalars channels;
  for (uint32_t i = 0; i < b.shader().type(vector).components(); ++i)
    channels.add(b.extract(vector, i));
  return channels;
}

Value pack(Builder &b, Value texel, Packing packing) {
  if (packing == Packing::none)
    return texel;
  if (packing == Packing::depth24)
    return with_number(b, Op::shl, encode(b, b.extract(texel, 0), Encoding::unorm, 24), 8);
  if (packing == Packing::_8 && b.shader().type(texel).components() == 4)
    return b.emit(Op::pack_unorm4x8, types::u32, {texel});
  Scalars channels = split(b, texel);
  const Value zero = b.shader().zero(b.shader().type(channels.items[0]));
  while (channels.count % (packing == Packing::_8 ? 4 : 2) != 0)
    channels.add(zero);
  if (packing == Packing::_8)
    return b.emit(Op::pack_unorm4x8, types::u32, {b.vector(channels.list())});
  Scalars words;
  for (uint32_t i = 0; i < channels.count; i += 2) {
    const Value low = channels.items[i];
    const Value high = channels.items[i + 1];
    words.add(b.shader().type(low).is_float()
                  ? b.emit(Op::pack_half2x16, types::u32, {b.vector({low, high})})
                  : insert_bits(b, b.bitcast(low, types::u32), high, 16, 16));
  }
  return b.vector(words.list());
}

Value encode_texel(Builder &b, Value texel, const FormatInfo &format) {
  if (format.bits[0] == 64)
    return b.bitcast(b.extract(texel, 0), types::u32.vector(2));
  Scalars words;
  uint32_t offset = 0;
  for (uint32_t i = 0; i < format.channels(); offset += format.bits[i++]) {
    if (offset % 32 == 0)
      words.add(b.u32(0));
    const Value bits = encode(b, b.extract(texel, i), format.encoding, format.bits[i]);
    Value &word = words.items[offset / 32];
    word = format.bits[i] == 32 ? bits : insert_bits(b, word, bits, offset % 32, format.bits[i]);
  }
  return b.vector(words.list());
}

Value decode_texel(Builder &b, Value words, const FormatInfo &format, Type scalar) {
  Scalars channels;
  uint32_t offset = 0;
  for (uint32_t i = 0; i < format.channels(); offset += format.bits[i++]) {
    channels.add(format.bits[i] == 64 ? b.bitcast(words, scalar)
                                      : decode(b, b.extract(words, offset / 32), offset % 32,
                                               format.encoding, format.bits[i]));
  }
  while (channels.count < 4)
    channels.add(b.shader().zero(b.shader().type(channels.items[0])));
  return b.vector(channels.list());
}

} // namespace weft::spirv::write
