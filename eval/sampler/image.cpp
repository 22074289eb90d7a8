// Where an image keeps each texel, and what makes an image valid.
#include "eval/sampler/format.h"

#include <weft/numbers.h>

#include <algorithm>
#include <cmath>

namespace weft {

using namespace sampling;

namespace {

// Within these limits, no count of texels or bytes overflows a size_t.
constexpr uint32_t most_levels = 32;
constexpr double most_texels = std::min(0x1p40, SIZE_MAX / 128.0);

size_t texels_before(const Image &image, uint32_t plane, uint32_t level) {
  size_t count = 0;
  for (uint32_t i = 0; i < std::min(level, most_levels); ++i) {
    const auto [width, height, depth] = image.extent(i, plane);
    count += size_t{width} * height * depth * image.layers * image.samples;
  }
  return count;
}

size_t index_in_plane(const Image &image, const TexelAddress &at) {
  const auto [width, height, depth] = image.extent(at.level, at.plane);
  return texels_before(image, at.plane, at.level) +
         (((size_t{at.layer} * depth + at.z) * height + at.y) * width + at.x) * image.samples +
         at.sample;
}

size_t texel_bytes(const Image &image, uint32_t plane) {
  return info_of(plane_format(image.format, plane)).bytes;
}

size_t texels_before_plane(const Image &image, uint32_t plane) {
  size_t count = 0;
  for (uint32_t i = 0; i < plane; ++i)
    count += texels_before(image, i, image.levels);
  return count;
}

size_t bytes_before_plane(const Image &image, uint32_t plane) {
  size_t count = 0;
  for (uint32_t i = 0; i < plane; ++i)
    count += texels_before(image, i, image.levels) * texel_bytes(image, i);
  return count;
}

const char *shape_fault(const Image &image) {
  if (std::min({image.width, image.height, image.depth, image.layers, image.levels}) == 0)
    return "a size or count is zero";
  if (1.0 * image.width * image.height * image.depth * image.layers * image.samples > most_texels)
    return "the image is too large";
  if (((image.dim == Dim::_1d || image.dim == Dim::buffer) && image.height != 1) ||
      (image.dim != Dim::_3d && image.depth != 1) ||
      ((image.dim == Dim::_3d || image.dim == Dim::buffer) && image.layers != 1))
    return "the image has an extent that its dimension lacks";
  if (image.dim == Dim::cube && (image.width != image.height || image.layers % 6 != 0))
    return "a cube needs square faces, six to a cube";
  const uint32_t longest = std::max({image.width, image.height, image.depth});
  if (image.levels >
      (image.dim == Dim::buffer ? 1 : static_cast<uint32_t>(std::bit_width(longest))))
    return "there are more levels than the size allows";
  if (!std::has_single_bit(image.samples) || image.samples > 64)
    return "the sample count must be a power of two up to 64";
  if (image.samples > 1 && image.levels > 1)
    return "a multisampled image has one level";
  const FormatInfo &info = info_of(image.format);
  if (info.planes > 1 && (image.dim != Dim::_2d || image.width % info.chroma_step[0] != 0 ||
                          image.height % info.chroma_step[1] != 0))
    return "a multi-planar image is 2D, and a whole number of chroma texels in size";
  return nullptr;
}

uint64_t to_integer(double number, Texel kind, uint32_t width) {
  const double limit = std::ldexp(1.0, static_cast<int>(width) - (kind == Texel::sint ? 1 : 0));
  const double whole = std::isnan(number) ? 0 : std::nearbyint(number);
  if (whole >= limit)
    return width_mask(width) >> (kind == Texel::sint ? 1 : 0);
  return kind == Texel::sint ? static_cast<uint64_t>(static_cast<int64_t>(std::max(whole, -limit)))
                             : static_cast<uint64_t>(std::max(whole, 0.0));
}

} // namespace

size_t sampling::byte_offset(const Image &image, const TexelAddress &address) {
  return bytes_before_plane(image, address.plane) +
         index_in_plane(image, address) * texel_bytes(image, address.plane);
}

std::array<uint32_t, 3> Image::extent(uint32_t level, uint32_t plane) const {
  const auto shrink = [&](uint32_t size) {
    return level < most_levels ? std::max(size >> level, 1U) : 1;
  };
  if (plane == 0)
    return {shrink(width), shrink(height), shrink(depth)};
  const auto [step_x, step_y] = info_of(format).chroma_step;
  return {shrink(width / step_x), shrink(height / step_y), 1};
}

size_t Image::byte_count() const { return bytes_before_plane(*this, plane_count(format)); }

size_t Image::texel_count() const { return texels_before_plane(*this, plane_count(format)); }

size_t Image::texel_index(const TexelAddress &address) const {
  return texels_before_plane(*this, address.plane) + index_in_plane(*this, address);
}

const char *Image::fault() const {
  if (null)
    return nullptr;
  if (format == TexelFormat::none)
    return "the image has no format";
  if (const char *const fault = shape_fault(*this))
    return fault;
  if (bytes.size() != byte_count())
    return "the number of bytes does not match the image's size and format";
  if (!non_resident.empty() && non_resident.size() != texel_count())
    return "residency must be given for every texel, or for none";
  return nullptr;
}

std::array<double, 4> Image::read(const TexelAddress &address) const {
  const Channels channels =
      decode(plane_format(format, address.plane), &bytes[byte_offset(*this, address)]);
  const Texel kind = texel_kind(format);
  std::array<double, 4> rgba = {};
  for (size_t i = 0; i < 4; ++i)
    rgba[i] = kind == Texel::float_ ? real(channels[i])
              : kind == Texel::sint ? static_cast<double>(static_cast<int64_t>(channels[i]))
                                    : static_cast<double>(channels[i]);
  return rgba;
}

void Image::write(const TexelAddress &address, const std::array<double, 4> &rgba) {
  const TexelFormat stored = plane_format(format, address.plane);
  const Texel kind = texel_kind(format);
  Channels channels = {};
  for (size_t i = 0; i < channel_count(stored); ++i)
    channels[i] = kind == Texel::float_ ? channel_of(rgba[i])
                                        : to_integer(rgba[i], kind, info_of(stored).widths[i]);
  encode(stored, channels, &bytes[byte_offset(*this, address)]);
}

} // namespace weft
