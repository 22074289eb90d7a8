// The rules that convert between an image's texels and the bits that the hardware moves.
#include "lower/texture/packing.h"

#include <weft/formats.h>
#include <weft/numbers.h>

#include <cmath>

namespace weft::lowering {

namespace {

FormatInfo format_of(const ImageAccess &access) {
  return format_info(access.attrs.get(attr::format));
}

// Whether the texel is still in the shader's own terms, and the format is known and suits it.
bool is_convertible(const ImageAccess &access, Type texel) {
  const FormatInfo format = format_of(access);
  return format.channels() != 0 && !access.attrs.get(attr::raw) &&
         access.attrs.get(attr::packing) == Packing::none &&
         format.is_integer() == texel.is_integer() &&
         (format.bits[0] == 64) == (texel.width() == 64);
}

// image_load: f32x4  =>  w = image_load.packing=16: u32x2, unpacked as a sample is
Results unpack_16_bit_load(Site &site, ImageAccess access, NextImage next) {
  const Type type = std::exchange(access.type, types::u32.vector(2));
  access.attrs.set(attr::packing, Packing::_16);
  const Results words = next(access);
  return words.with(unpack_16(site.b, words.value, type, access.attrs.get(attr::texel)));
}

// A half holds every value of a format of up to 11 bits closely enough, but not a 16-bit fraction.
bool returns_16(const Site &site, const ImageAccess &access) {
  const FormatInfo format = format_of(access);
  return access.action() == ImageAction::load && is_convertible(access, access.type) &&
         format.bits[0] <= (format.is_normalized() ? 15 : 16) &&
         site.target.packing_override != Packing::none;
}

// The largest value of a normalized or integer channel.
double largest(Encoding encoding, uint32_t bits) {
  const bool is_signed = encoding == Encoding::snorm || encoding == Encoding::sint;
  return static_cast<double>(width_mask(is_signed ? bits - 1 : bits));
}

Type channel_type(Encoding encoding) {
  return encoding == Encoding::sint   ? types::i32
         : encoding == Encoding::uint ? types::u32
                                      : types::f32;
}

Value decode_channel(Builder &b, Value word, uint32_t shift, uint32_t bits, Encoding encoding) {
  if (bits == 32)
    return b.bitcast(word, channel_type(encoding));
  if (encoding == Encoding::float_ && bits == 16)
    return b.extract(b.emit(Op::unpack_half2x16, types::f32.vector(2), {word}), shift / 16);
  const bool is_signed = encoding == Encoding::snorm || encoding == Encoding::sint;
  const Value field =
      b.emit(is_signed ? Op::bitfield_sextract : Op::bitfield_uextract,
             is_signed ? types::i32 : types::u32, {word, b.u32(shift), b.u32(bits)});
  if (encoding >= Encoding::sint)
    return field;
  if (encoding == Encoding::float_) { // a half without its sign and its lowest bits
    const Value half = b.alu(Op::shl, {field, b.u32(15 - bits)});
    return b.extract(b.emit(Op::unpack_half2x16, types::f32.vector(2), {half}), 0);
  }
  const Value fraction =
      b.alu(Op::fdiv, {b.convert(field, types::f32), b.real(types::f32, largest(encoding, bits))});
  return is_signed ? b.alu(Op::fmax, {fraction, b.f32(-1)}) : fraction;
}

// image_load.format=rgba8  =>  w = image_load.raw;  (w & 255, w >> 8 & 255, ...) / 255
Results unpack_load(Site &site, ImageAccess access, NextImage next) {
  Builder &b = site.b;
  const FormatInfo format = format_of(access);
  const Type type = std::exchange(access.type, types::u32.vector(format.words()));
  const Type scalar = type.component();
  access.attrs.set(attr::raw, true);
  const Results words = next(access);
  Components channels;
  for (uint32_t i = 0, at = 0; i < type.components(); at += format.bits[i++]) {
    const int missing = i == 3 ? 1 : 0;
    if (format.bits[i] == 0)
      channels.add(scalar.is_float() ? b.real(scalar, missing) : b.integer(scalar, missing));
    else if (format.bits[i] == 64)
      channels.add(b.bitcast(words.value, scalar));
    else
      channels.add(b.convert(decode_channel(b, b.extract(words.value, at / 32), at % 32,
                                            format.bits[i], format.encoding),
                             scalar));
  }
  return words.with(channels.join(b));
}

Value pack_halves(Builder &b, Value low, Value high) {
  return b.emit(Op::pack_half2x16, types::u32, {b.vector({low, high})});
}

// An unsigned float of 11 or 10 bits. Rounding to its precision first makes the half exact. Too
// large a number becomes the largest, but infinity and NaN stay what they are.
Value encode_small_float(Builder &b, Value x, uint32_t bits) {
  const auto precision = static_cast<int32_t>(bits) - 4;
  const Value finite =
      b.alu(Op::nclamp, {x, b.f32(0), b.real(types::f32, 65536 - (65536 >> precision))});
  const Value exponent =
      b.alu(Op::smax, {b.emit(Op::frexp_exponent, types::i32, {finite}), b.i32(-13)});
  const Value scale = b.alu(Op::isub, {b.i32(precision), exponent});
  const Value steps = b.alu(Op::fround_even, {b.alu(Op::ldexp, {finite, scale})});
  const Value rounded = b.alu(Op::ldexp, {steps, b.alu(Op::ineg, {scale})});
  const Value value = b.select(b.alu(Op::fleu, {b.f32(INFINITY), x}), x, rounded);
  return b.alu(Op::bitfield_uextract,
               {pack_halves(b, value, b.f32(0)), b.u32(15 - bits), b.u32(bits)});
}

// The channel's bits, as a u32 that is zero above them.
Value encode_channel(Builder &b, Value x, uint32_t bits, Encoding encoding) {
  if (bits == 32)
    return b.bitcast(x, types::u32);
  if (encoding == Encoding::float_)
    return encode_small_float(b, x, bits);
  const double top = largest(encoding, bits);
  const auto limit = static_cast<int32_t>(top);
  if (encoding == Encoding::uint)
    return b.alu(Op::umin, {x, b.i32(limit)});
  const auto rounded = [&](Value fraction) {
    return b.alu(Op::fround_even, {b.alu(Op::fmul, {fraction, b.real(types::f32, top)})});
  };
  if (encoding == Encoding::unorm)
    return b.convert(rounded(saturate(b, x)), types::u32);
  const Value number =
      encoding == Encoding::sint
          ? b.alu(Op::sclamp, {x, b.i32(-limit - 1), b.i32(limit)})
          : b.convert(rounded(b.alu(Op::nclamp, {x, b.f32(-1), b.f32(1)})), types::i32);
  return b.emit(Op::iand, types::u32, {number, b.u32((1U << bits) - 1)});
}

Value encode_texel(Builder &b, Value texel, const FormatInfo &format) {
  if (format.bits[0] == 64)
    return b.bitcast(b.extract(texel, 0), types::u32.vector(2));
  const Type type = b.shader().type(texel);
  const Type scalar = channel_type(format.encoding);
  const auto channel = [&](uint32_t i) {
    if (i >= type.components() || i >= format.channels())
      return b.shader().zero(scalar);
    return b.convert(b.bitcast(b.extract(texel, i), type.component().with_kind(scalar.kind())),
                     scalar);
  };
  Components words;
  if (format.encoding == Encoding::float_ && format.bits[0] == 16) {
    while (words.count < format.words()) {
      const Value low = channel(2 * words.count);
      words.add(pack_halves(b, low, channel(2 * words.count + 1)));
    }
    return words.join(b);
  }
  for (uint32_t i = 0, at = 0; i < format.channels(); at += format.bits[i++]) {
    const Value field = encode_channel(b, channel(i), format.bits[i], format.encoding);
    if (at % 32 == 0)
      words.add(field);
    else
      words[at / 32] = b.alu(Op::ior, {words[at / 32], b.alu(Op::shl, {field, b.u32(at % 32)})});
  }
  return words.join(b);
}

// image_store.format=rgba8(x)  =>  image_store.raw(roundEven(saturate(x.r) * 255) | ... << 8 | ...)
Results pack_store(Site &site, ImageAccess access, NextImage next) {
  access.data[0] = encode_texel(site.b, access.data[0], format_of(access));
  access.attrs.set(attr::raw, true);
  return next(access);
}

} // namespace

const ImageRule image_returns_16_rule = {
    {Lowering::image_returns_16}, returns_16, unpack_16_bit_load};

const ImageRule unpack_image_load_rule = {{Lowering::unpack_image_load},
                                          [](const Site &, const ImageAccess &access) {
                                            return access.action() == ImageAction::load &&
                                                   is_convertible(access, access.type);
                                          },
                                          unpack_load};

const ImageRule pack_image_store_rule = {{Lowering::pack_image_store},
                                         [](const Site &site, const ImageAccess &access) {
                                           return access.action() == ImageAction::store &&
                                                  is_convertible(access,
                                                                 site.shader.type(access.data[0]));
                                         },
                                         pack_store};

} // namespace weft::lowering
