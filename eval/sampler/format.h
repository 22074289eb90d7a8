// How each format lays a texel out in memory.
#pragma once

#include <weft/image.h>

#include <bit>

namespace weft::sampling {

// Red, green, blue and alpha: the bits of doubles, or integers extended to 64 bits.
using Channels = std::array<uint64_t, 4>;

constexpr double real(uint64_t channel) { return std::bit_cast<double>(channel); }
constexpr uint64_t channel_of(double number) { return std::bit_cast<uint64_t>(number); }
constexpr uint64_t one(Texel kind) { return kind == Texel::float_ ? channel_of(1) : 1; }

enum class Numeric : uint8_t { unorm, snorm, srgb, sfloat, ufloat, shared_exponent, sint, uint };

struct FormatInfo {
  Numeric numeric = Numeric::unorm;
  uint8_t bytes = 0;
  std::array<uint8_t, 4> widths = {};  // zero for a channel that the format lacks
  std::array<uint8_t, 4> offsets = {}; // in bits, from the texel's lowest
  uint8_t planes = 1;
  std::array<uint8_t, 2> chroma_step = {1, 1}; // luma texels to a chroma texel, in x and y
};

const FormatInfo &info_of(TexelFormat format);
// The format in which one plane is stored. In a format with two planes, the second has Cb in red
// and Cr in green.
TexelFormat plane_format(TexelFormat format, uint32_t plane);

// Missing channels are those of (0, 0, 0, 1). Both calls treat sRGB as unorm.
Channels decode(TexelFormat format, const uint8_t *bytes);
void encode(TexelFormat format, const Channels &channels, uint8_t *bytes);

uint64_t to_unorm(double number, uint32_t width);
double srgb_to_linear(double encoded);
double linear_to_srgb(double linear);

// Where the texel starts in Image::bytes.
size_t byte_offset(const Image &image, const TexelAddress &address);

} // namespace weft::sampling
