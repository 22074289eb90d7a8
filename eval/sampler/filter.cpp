// Vulkan's "Wrapping Operation", "Sampling Operations" and "Texel Filtering".
#include "eval/sampler/filter.h"

#include "eval/sampler/cube.h"

#include <weft/texture.h>

#include <algorithm>
#include <cmath>

namespace weft::sampling {

namespace {

// Beyond this a double has no fraction left, and an index still fits with room to spare.
constexpr double farthest = 0x1p52;

int64_t floor_index(double position) {
  return static_cast<int64_t>(std::floor(std::clamp(position, -farthest, farthest)));
}

int64_t modulo(int64_t index, int64_t size) { return (index % size + size) % size; }
int64_t mirror(int64_t index) { return index >= 0 ? index : -(1 + index); }

bool passes(CompareOp compare, double reference, double depth) {
  const bool results[] = {false,
                          (reference < depth),
                          reference == depth,
                          reference <= depth,
                          (reference > depth),
                          reference != depth,
                          reference >= depth,
                          true};
  return results[static_cast<size_t>(compare)];
}

} // namespace

Channels weighted_sum(std::span<const Weighted> terms) {
  std::array<double, 4> sum = {};
  for (const auto &[texel, weight] : terms) {
    if (weight == 1)
      return texel;
    for (size_t i = 0; i < 4 && weight != 0; ++i)
      sum[i] += weight * real(texel[i]);
  }
  return std::bit_cast<Channels>(sum);
}

uint32_t Surface::axes() const { return dim == Dim::cube ? 2 : axis_count(dim); }

std::array<uint32_t, 3> Surface::extent() const {
  return image.extent(level, reconstruction != nullptr ? 0 : plane);
}

Channels Surface::texel(const TexelIndex &index) const {
  if (dim == Dim::cube)
    return cube_texel(index[0], index[1]);
  TexelIndex wrapped = {};
  for (uint32_t axis = 0; axis < axes(); ++axis) {
    wrapped[axis] = wrap(axis, index[axis]);
    if (wrapped[axis] < 0 || wrapped[axis] >= extent()[axis])
      return border();
  }
  return reconstruction != nullptr ? reconstructed(wrapped) : stored(wrapped, layer);
}

Channels Surface::filtered(SamplerFilter filter, const Point &point) const {
  return filter == SamplerFilter::nearest ? nearest(point) : linear(point);
}

TexelIndex Surface::gather_origin(const Point &point) const {
  TexelIndex origin = {};
  for (uint32_t axis = 0; axis < 2; ++axis) {
    const double position = point.at[axis] - 0.5;
    origin[axis] = floor_index(position);
    outcome.unstable |=
        floor_index(position - point.error[axis]) != floor_index(position + point.error[axis]);
  }
  return origin;
}

int64_t Surface::wrap(uint32_t axis, int64_t index) const {
  const int64_t size = extent()[axis];
  switch (dim == Dim::cube ? SamplerWrap::clamp_to_edge : sampler.wrap[axis]) {
  case SamplerWrap::repeat:
    return modulo(index, size);
  case SamplerWrap::mirrored_repeat:
    return size - 1 - mirror(modulo(index, 2 * size) - size);
  case SamplerWrap::clamp_to_edge:
    return std::clamp<int64_t>(index, 0, size - 1);
  case SamplerWrap::clamp_to_border:
    return std::clamp<int64_t>(index, -1, size);
  default:
    return std::min(mirror(index), size - 1);
  }
}

int64_t Surface::floor_at_edge(uint32_t axis, double position, double error) const {
  const int64_t index = floor_index(position);
  for (const double moved : {position - error, position + error})
    outcome.unstable |= wrap(axis, floor_index(moved)) != wrap(axis, index);
  outcome.unstable |= error >= 1 && wrap(axis, index - 1) != wrap(axis, index + 1);
  return index;
}

Channels Surface::nearest(const Point &point) const {
  TexelIndex index = {};
  for (uint32_t axis = 0; axis < axes(); ++axis) {
    index[axis] = floor_at_edge(axis, point.at[axis], point.error[axis]);
    if (dim == Dim::cube)
      index[axis] = wrap(axis, index[axis]);
  }
  return texel(index);
}

Channels Surface::linear(const Point &point) const {
  TexelIndex origin = {};
  Position fraction = {};
  double error = 0;
  for (uint32_t axis = 0; axis < axes(); ++axis) {
    const double position = point.at[axis] - 0.5;
    origin[axis] = floor_index(position);
    fraction[axis] = position - std::floor(position);
    error += std::min(point.error[axis], 1.0);
    // The colour is continuous, but whether a texel counts towards residency is not.
    if (!image.non_resident.empty())
      floor_at_edge(axis, position, point.error[axis]);
  }

  Weighted terms[8] = {};
  double magnitude = 1;
  for (uint32_t corner = 0; corner < 1U << axes(); ++corner) {
    TexelIndex index = origin;
    double weight = 1;
    for (uint32_t axis = 0; axis < axes(); ++axis) {
      const bool far = (corner >> axis & 1) != 0;
      index[axis] += far ? 1 : 0;
      weight *= far ? fraction[axis] : 1 - fraction[axis];
    }
    if (weight == 0)
      continue;
    terms[corner] = {texel(index), weight};
    for (const uint64_t channel : terms[corner].texel)
      magnitude = std::fmax(magnitude, std::fabs(real(channel)));
  }
  if (error > 0)
    outcome.error_bound = std::max(outcome.error_bound, 2 * magnitude * error);
  return weighted_sum(terms);
}

// A corner has no texel of its own, and is the average of the three that meet there.
Channels Surface::cube_texel(int64_t i, int64_t j) const {
  const uint32_t face = layer % 6;
  const int64_t size = extent()[0];
  i = std::clamp<int64_t>(i, -1, size);
  j = std::clamp<int64_t>(j, -1, size);
  const int64_t inner_i = wrap(0, i);
  const int64_t inner_j = wrap(1, j);
  const auto beyond = [&](int64_t at_i, int64_t at_j) {
    const CubeTexel next = across_edge({face, at_i, at_j}, extent()[0]);
    return stored({next.i, next.j, 0}, layer - face + next.face);
  };
  if (i == inner_i && j == inner_j)
    return stored({i, j, 0}, layer);
  if (i == inner_i || j == inner_j)
    return beyond(i, j);
  const Channels inner = stored({inner_i, inner_j, 0}, layer);
  if (texel_kind(image.format) != Texel::float_)
    return inner; // one of the other methods that the specification allows
  const Weighted terms[] = {
      {inner, 1.0 / 3}, {beyond(i, inner_j), 1.0 / 3}, {beyond(inner_i, j), 1.0 / 3}};
  return weighted_sum(terms);
}

// "Explicit Reconstruction", of the chroma at one luma texel.
Channels Surface::reconstructed(const TexelIndex &index) const {
  Surface chroma = *this;
  chroma.reconstruction = nullptr;
  const bool interpolate = reconstruction->chroma_filter == SamplerFilter::linear;
  Point point;
  for (uint32_t axis = 0; axis < 2; ++axis) {
    const bool halved = info_of(image.format).chroma_step[axis] == 2;
    const double cosited = interpolate && !reconstruction->midpoint[axis] ? 0.5 : 0;
    const double centre = static_cast<double>(index[axis]) + 0.5;
    point.at[axis] = halved ? (centre + cosited) / 2 : centre;
  }
  return chroma.filtered(reconstruction->chroma_filter, point);
}

Channels Surface::stored(const TexelIndex &index, uint32_t in_layer) const {
  const TexelAddress address = {static_cast<uint32_t>(index[0]),
                                static_cast<uint32_t>(index[1]),
                                static_cast<uint32_t>(index[2]),
                                in_layer,
                                level,
                                0,
                                plane};
  outcome.resident &= is_resident(image, address);
  return compared(read_texel(image, address, decode_srgb));
}

Channels Surface::border() const {
  if (sampler.border == SamplerBorder::opaque_black && image.swizzle != Image().swizzle)
    outcome.undefined = "an opaque black border is seen through a swizzle";
  const TexelFormat format = plane_format(image.format, plane);
  Channels texel = zero_texel(format);
  if (sampler.border == SamplerBorder::opaque_white)
    std::fill_n(texel.begin(), channel_count(format), one(texel_kind(format)));
  if (sampler.border != SamplerBorder::transparent_black)
    texel[3] = one(texel_kind(format));
  return compared(texel);
}

Channels Surface::compared(Channels texel) const {
  if (!reference || !sampler.compare)
    return texel;
  // The shader's reference is a float, so a fixed-point depth is compared as one too.
  const double depth = static_cast<float>(real(texel[0]));
  const bool fixed_point = info_of(image.format).numeric == Numeric::unorm;
  const auto test = [&](double value) {
    return passes(*sampler.compare, fixed_point ? std::clamp(value, 0.0, 1.0) : value, depth);
  };
  const bool result = test(*reference);
  outcome.unstable |= test(*reference - reference_error) != result ||
                      test(*reference + reference_error) != result ||
                      (std::fabs(*reference - depth) < reference_error && test(depth) != result);
  texel[0] = channel_of(result ? 1 : 0);
  return texel;
}

} // namespace weft::sampling
