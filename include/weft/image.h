// Images and samplers as the interpreter sees them: Vulkan's image views and samplers, as data.
#pragma once

#include <weft/sampling.h>

#include <array>
#include <cstddef>
#include <vector>

namespace weft {

// The shader's formats come first, with the numbers that Format gives them. Channels lie in memory
// in the order of the name, except that `r5g6b5`, `rgba4` and `rgb5_a1` have red in their highest
// bits. `d24` is the low 24 bits of a word. The rest are Y'CbCr formats of two or three planes.
WEFT_NAMED_ENUM(TexelFormat, none, rgba32f, rgba16f, r32f, rgba8, rgba8_snorm, rg32f, rg16f,
                r11f_g11f_b10f, r16f, rgba16, rgb10_a2, rg16, rg8, r16, r8, rgba16_snorm,
                rg16_snorm, rg8_snorm, r16_snorm, r8_snorm, rgba32i, rgba16i, rgba8i, r32i, rg32i,
                rg16i, rg8i, r16i, r8i, rgba32ui, rgba16ui, rgba8ui, r32ui, rgb10_a2ui, rg32ui,
                rg16ui, rg8ui, r16ui, r8ui, r64ui, r64i, rgba8_srgb, bgra8, bgra8_srgb, rgb32f,
                r5g6b5, rgba4, rgb5_a1, rgb9_e5, d16, d24, d32f, s8, g8_b8_r8_420, g8_b8r8_420,
                g8_b8_r8_422, g8_b8r8_422, g8_b8_r8_444, g8_b8r8_444, g16_b16_r16_420,
                g16_b16r16_420);

static_assert(count_of<Format> == static_cast<uint32_t>(TexelFormat::rgba8_srgb),
              "a new Format goes into TexelFormat too");
constexpr TexelFormat texel_format(Format format) { return static_cast<TexelFormat>(format); }
// Whether a shader reads the format as floats, signed or unsigned integers.
WEFT_API Texel texel_kind(TexelFormat format);
WEFT_API uint32_t channel_count(TexelFormat format);
WEFT_API uint32_t plane_count(TexelFormat format);

struct TexelAddress {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;
  uint32_t layer = 0; // of a cube: 6 * cube + face
  uint32_t level = 0;
  uint32_t sample = 0;
  uint32_t plane = 0;
};

// An image view with its texels. Whether it is an array is for the instruction to say.
struct WEFT_API Image {
  Dim dim = Dim::_2d;
  TexelFormat format = TexelFormat::rgba8;
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t depth = 1;
  uint32_t layers = 1; // six for each cube
  uint32_t levels = 1;
  uint32_t samples = 1;
  std::array<Swizzle, 4> swizzle = {Swizzle::r, Swizzle::g, Swizzle::b, Swizzle::a};
  // Tightly packed. From the slowest to the fastest: plane, level, layer, z, y, x, sample.
  std::vector<uint8_t> bytes = {};
  // Empty, or for each texel, by texel_index(), whether it has no memory. Such a texel reads as
  // zero and ignores writes, as under residencyNonResidentStrict.
  std::vector<bool> non_resident = {};
  // A null descriptor: reads and queries give zero, and writes change nothing.
  bool null = false;
  // robustImageAccess2: a fetch, load or atomic outside the image finds zero. Else it is undefined.
  bool robust = false;

  std::array<uint32_t, 3> extent(uint32_t level = 0, uint32_t plane = 0) const;
  // What `bytes` and `non_resident` must hold.
  size_t byte_count() const;
  size_t texel_count() const;
  // Why the fields do not describe an image, or null. The calls below need an image without a
  // fault and an address inside it.
  const char *fault() const;

  size_t texel_index(const TexelAddress &address) const;
  // Red, green, blue and alpha as stored: without the swizzle, and not decoded from sRGB.
  std::array<double, 4> read(const TexelAddress &address) const;
  // Rounds and clamps to what the format holds.
  void write(const TexelAddress &address, const std::array<double, 4> &rgba);

  bool operator==(const Image &) const = default;
};

WEFT_NAMED_ENUM(SamplerFilter, nearest, linear);
WEFT_NAMED_ENUM(SamplerWrap, repeat, mirrored_repeat, clamp_to_edge, clamp_to_border,
                mirror_clamp_to_edge);
WEFT_NAMED_ENUM(SamplerBorder, transparent_black, opaque_black, opaque_white);

// VkSamplerYcbcrConversion. Its component mapping is the image's swizzle.
struct SamplerConversion {
  YcbcrModel model = YcbcrModel::bt601;
  bool narrow_range = false;
  std::array<bool, 2> midpoint = {}; // per axis; else chroma is cosited with even luma samples
  SamplerFilter chroma_filter = SamplerFilter::nearest;
  bool explicit_reconstruction = false;
  uint8_t bits = 0; // of a channel, for the range: 10 or 12 in a padded format; 0 is the format's

  bool operator==(const SamplerConversion &) const = default;
};

struct Sampler {
  SamplerFilter mag_filter = SamplerFilter::nearest;
  SamplerFilter min_filter = SamplerFilter::nearest;
  SamplerFilter mip_filter = SamplerFilter::nearest;
  std::array<SamplerWrap, 3> wrap = {};
  SamplerBorder border = SamplerBorder::transparent_black;
  // Only an instruction with a comparator uses it, and such an instruction needs it.
  std::optional<CompareOp> compare = {};
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = 1000;
  bool unnormalized = false;
  std::optional<SamplerConversion> conversion = {};

  bool operator==(const Sampler &) const = default;
};

} // namespace weft
