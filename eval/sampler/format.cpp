// Decodes and encodes texels, after the Khronos Data Format Specification.
#include "eval/sampler/format.h"

#include <weft/numbers.h>

#include <algorithm>
#include <cmath>

namespace weft {

namespace sampling {

namespace {

using enum Numeric;

constexpr FormatInfo uniform(Numeric numeric, uint8_t width, uint8_t channels) {
  FormatInfo info{numeric, static_cast<uint8_t>(width * channels / 8)};
  for (uint8_t i = 0; i < channels; ++i) {
    info.widths[i] = width;
    info.offsets[i] = static_cast<uint8_t>(i * width);
  }
  return info;
}

constexpr FormatInfo planar(uint8_t width, uint8_t planes, uint8_t step_x, uint8_t step_y) {
  FormatInfo info = uniform(unorm, width, 3);
  info.planes = planes;
  info.chroma_step = {step_x, step_y};
  return info;
}

// In the order of TexelFormat.
constexpr FormatInfo formats[] = {
    /* none */ {},
    /* rgba32f */ uniform(sfloat, 32, 4),
    /* rgba16f */ uniform(sfloat, 16, 4),
    /* r32f */ uniform(sfloat, 32, 1),
    /* rgba8 */ uniform(unorm, 8, 4),
    /* rgba8_snorm */ uniform(snorm, 8, 4),
    /* rg32f */ uniform(sfloat, 32, 2),
    /* rg16f */ uniform(sfloat, 16, 2),
    /* r11f_g11f_b10f */ {ufloat, 4, {11, 11, 10}, {0, 11, 22}},
    /* r16f */ uniform(sfloat, 16, 1),
    /* rgba16 */ uniform(unorm, 16, 4),
    /* rgb10_a2 */ {unorm, 4, {10, 10, 10, 2}, {0, 10, 20, 30}},
    /* rg16 */ uniform(unorm, 16, 2),
    /* rg8 */ uniform(unorm, 8, 2),
    /* r16 */ uniform(unorm, 16, 1),
    /* r8 */ uniform(unorm, 8, 1),
    /* rgba16_snorm */ uniform(snorm, 16, 4),
    /* rg16_snorm */ uniform(snorm, 16, 2),
    /* rg8_snorm */ uniform(snorm, 8, 2),
    /* r16_snorm */ uniform(snorm, 16, 1),
    /* r8_snorm */ uniform(snorm, 8, 1),
    /* rgba32i */ uniform(sint, 32, 4),
    /* rgba16i */ uniform(sint, 16, 4),
    /* rgba8i */ uniform(sint, 8, 4),
    /* r32i */ uniform(sint, 32, 1),
    /* rg32i */ uniform(sint, 32, 2),
    /* rg16i */ uniform(sint, 16, 2),
    /* rg8i */ uniform(sint, 8, 2),
    /* r16i */ uniform(sint, 16, 1),
    /* r8i */ uniform(sint, 8, 1),
    /* rgba32ui */ uniform(Numeric::uint, 32, 4),
    /* rgba16ui */ uniform(Numeric::uint, 16, 4),
    /* rgba8ui */ uniform(Numeric::uint, 8, 4),
    /* r32ui */ uniform(Numeric::uint, 32, 1),
    /* rgb10_a2ui */ {Numeric::uint, 4, {10, 10, 10, 2}, {0, 10, 20, 30}},
    /* rg32ui */ uniform(Numeric::uint, 32, 2),
    /* rg16ui */ uniform(Numeric::uint, 16, 2),
    /* rg8ui */ uniform(Numeric::uint, 8, 2),
    /* r16ui */ uniform(Numeric::uint, 16, 1),
    /* r8ui */ uniform(Numeric::uint, 8, 1),
    /* r64ui */ uniform(Numeric::uint, 64, 1),
    /* r64i */ uniform(sint, 64, 1),
    /* rgba8_srgb */ uniform(srgb, 8, 4),
    /* bgra8 */ {unorm, 4, {8, 8, 8, 8}, {16, 8, 0, 24}},
    /* bgra8_srgb */ {srgb, 4, {8, 8, 8, 8}, {16, 8, 0, 24}},
    /* rgb32f */ uniform(sfloat, 32, 3),
    /* r5g6b5 */ {unorm, 2, {5, 6, 5}, {11, 5, 0}},
    /* rgba4 */ {unorm, 2, {4, 4, 4, 4}, {12, 8, 4, 0}},
    /* rgb5_a1 */ {unorm, 2, {5, 5, 5, 1}, {11, 6, 1, 0}},
    /* rgb9_e5 */ {shared_exponent, 4, {9, 9, 9}, {0, 9, 18}},
    /* d16 */ uniform(unorm, 16, 1),
    /* d24 */ {unorm, 4, {24}},
    /* d32f */ uniform(sfloat, 32, 1),
    /* s8 */ uniform(Numeric::uint, 8, 1),
    /* g8_b8_r8_420 */ planar(8, 3, 2, 2),
    /* g8_b8r8_420 */ planar(8, 2, 2, 2),
    /* g8_b8_r8_422 */ planar(8, 3, 2, 1),
    /* g8_b8r8_422 */ planar(8, 2, 2, 1),
    /* g8_b8_r8_444 */ planar(8, 3, 1, 1),
    /* g8_b8r8_444 */ planar(8, 2, 1, 1),
    /* g16_b16_r16_420 */ planar(16, 3, 2, 2),
    /* g16_b16r16_420 */ planar(16, 2, 2, 2),
};
static_assert(std::size(formats) == count_of<TexelFormat>);
static_assert(texel_format(Format::r64i) == TexelFormat::r64i);

// A field either starts on a byte or is short, so with its shift it fits 64 bits.
uint64_t get_field(const uint8_t *bytes, uint32_t offset, uint32_t width) {
  uint64_t bits = 0;
  for (uint32_t i = 0; 8 * i < offset % 8 + width; ++i)
    bits |= uint64_t{bytes[offset / 8 + i]} << 8 * i;
  return bits >> offset % 8 & width_mask(width);
}

void add_field(uint8_t *bytes, uint32_t offset, uint32_t width, uint64_t bits) {
  bits = (bits & width_mask(width)) << offset % 8;
  for (uint32_t i = 0; 8 * i < offset % 8 + width; ++i)
    bytes[offset / 8 + i] |= static_cast<uint8_t>(bits >> 8 * i);
}

double largest(uint32_t width) { return static_cast<double>(width_mask(width)); }

// An unsigned 10- or 11-bit float is a half without its sign and its lowest bits.
constexpr uint32_t half_magnitude_bits = 15;

uint64_t to_ufloat(double number, uint32_t width) {
  const int fraction_bits = static_cast<int>(width) - 5;
  if (std::isnan(number))
    return width_mask(width);
  if (number <= 0)
    return 0;
  if (std::isfinite(number)) {
    const double unit = std::ldexp(1.0, std::max(std::ilogb(number), -14) - fraction_bits);
    number =
        std::min(std::nearbyint(number / unit) * unit, 65536 - std::ldexp(1, 15 - fraction_bits));
  }
  return float_bits(types::f16, number) >> (half_magnitude_bits - width);
}

uint64_t decode_channel(Numeric numeric, uint32_t width, uint64_t bits, int exponent) {
  switch (numeric) {
  case unorm:
  case srgb:
    return channel_of(static_cast<double>(bits) / largest(width));
  case snorm:
    return channel_of(
        std::max(static_cast<double>(sign_extend(bits, width)) / largest(width - 1), -1.0));
  case sfloat:
    return channel_of(float_value(Type::scalar(Kind::float_, width), bits));
  case ufloat:
    return channel_of(float_value(types::f16, bits << (half_magnitude_bits - width)));
  case shared_exponent:
    return channel_of(std::ldexp(static_cast<double>(bits), exponent));
  case sint:
    return static_cast<uint64_t>(sign_extend(bits, width));
  default:
    return bits;
  }
}

uint64_t to_fixed(double number, double lowest, double highest, double scale) {
  const double clamped = std::isnan(number) ? 0 : std::clamp(number, lowest, highest);
  return static_cast<uint64_t>(static_cast<int64_t>(std::nearbyint(clamped * scale)));
}

constexpr double largest_shared = 511.0 / 512 * 65536;

uint64_t encode_channel(Numeric numeric, uint32_t width, uint64_t channel, int exponent) {
  switch (numeric) {
  case unorm:
  case srgb:
    return to_unorm(real(channel), width);
  case snorm:
    return to_fixed(real(channel), -1, 1, largest(width - 1));
  case sfloat:
    return float_bits(Type::scalar(Kind::float_, width), real(channel));
  case ufloat:
    return to_ufloat(real(channel), width);
  case shared_exponent:
    return to_fixed(real(channel), 0, largest_shared, std::ldexp(1.0, -exponent));
  default:
    return channel;
  }
}

// Of `rgb9_e5`: a channel is its mantissa times 2^(the top five bits - 24).
constexpr uint32_t exponent_offset = 27;
constexpr uint32_t exponent_width = 5;
constexpr int exponent_bias = 24;

int smallest_shared_exponent(const Channels &channels) {
  int exponent = -exponent_bias;
  for (size_t i = 0; i < 3; ++i) {
    while (encode_channel(shared_exponent, 9, channels[i], exponent) > width_mask(9))
      ++exponent;
  }
  return exponent;
}

} // namespace

const FormatInfo &info_of(TexelFormat format) { return formats[static_cast<size_t>(format)]; }

TexelFormat plane_format(TexelFormat format, uint32_t plane) {
  const FormatInfo &info = info_of(format);
  if (info.planes == 1)
    return format;
  if (info.planes == 2 && plane == 1)
    return info.widths[0] == 8 ? TexelFormat::rg8 : TexelFormat::rg16;
  return info.widths[0] == 8 ? TexelFormat::r8 : TexelFormat::r16;
}

Channels decode(TexelFormat format, const uint8_t *bytes) {
  const FormatInfo &info = info_of(format);
  const int exponent =
      info.numeric == shared_exponent
          ? static_cast<int>(get_field(bytes, exponent_offset, exponent_width)) - exponent_bias
          : 0;
  Channels channels = {0, 0, 0, one(texel_kind(format))};
  for (size_t i = 0; i < 4 && info.widths[i] != 0; ++i)
    channels[i] = decode_channel(info.numeric, info.widths[i],
                                 get_field(bytes, info.offsets[i], info.widths[i]), exponent);
  return channels;
}

void encode(TexelFormat format, const Channels &channels, uint8_t *bytes) {
  const FormatInfo &info = info_of(format);
  std::fill_n(bytes, info.bytes, 0);
  int exponent = 0;
  if (info.numeric == shared_exponent) {
    exponent = smallest_shared_exponent(channels);
    add_field(bytes, exponent_offset, exponent_width,
              static_cast<uint64_t>(exponent) + exponent_bias);
  }
  for (size_t i = 0; i < 4 && info.widths[i] != 0; ++i)
    add_field(bytes, info.offsets[i], info.widths[i],
              encode_channel(info.numeric, info.widths[i], channels[i], exponent));
}

uint64_t to_unorm(double number, uint32_t width) { return to_fixed(number, 0, 1, largest(width)); }

double srgb_to_linear(double encoded) {
  return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

} // namespace sampling

Texel texel_kind(TexelFormat format) {
  using sampling::Numeric;
  const Numeric numeric = sampling::info_of(format).numeric;
  return numeric == Numeric::sint   ? Texel::sint
         : numeric == Numeric::uint ? Texel::uint
                                    : Texel::float_;
}

uint32_t channel_count(TexelFormat format) {
  return 4 - static_cast<uint32_t>(std::ranges::count(sampling::info_of(format).widths, 0));
}

uint32_t plane_count(TexelFormat format) { return sampling::info_of(format).planes; }

} // namespace weft
