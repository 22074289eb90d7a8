// Filtering within one level: wrapping, borders, cube edges, depth compare and the weighted sum.
#pragma once

#include "eval/sampler/access.h"

namespace weft::sampling {

using TexelIndex = std::array<int64_t, 3>;

// A point in a level, in texels, and how far rounding may have moved it along each axis.
struct Point {
  Position at = {};
  Position error = {};
};

struct Weighted {
  Channels texel;
  double weight;
};
// Texels of weight zero take no part, and a single texel keeps its bits.
Channels weighted_sum(std::span<const Weighted> terms);

// One level and layer of one plane, seen through a sampler. Reading it records in `outcome` what is
// not resident, undefined or sensitive to rounding.
struct Surface {
  const Image &image;
  const Sampler &sampler;
  Outcome &outcome;
  Dim dim = Dim::_2d; // as the instruction sees it
  uint32_t layer = 0; // of a cube: 6 * cube + face
  uint32_t level = 0;
  uint32_t plane = 0;
  bool decode_srgb = true;
  std::optional<double> reference = {}; // of a depth compare
  double reference_error = 0;
  // Makes a chroma plane's texels at the luma plane's resolution before they are filtered.
  const SamplerConversion *reconstruction = nullptr;

  uint32_t axes() const;
  std::array<uint32_t, 3> extent() const;

  Channels texel(const TexelIndex &index) const;
  Channels filtered(SamplerFilter filter, const Point &point) const;
  // The texel (i0, j0) of the four that a gather reads.
  TexelIndex gather_origin(const Point &point) const;

private:
  int64_t wrap(uint32_t axis, int64_t index) const;
  int64_t floor_at_edge(uint32_t axis, double position, double error) const;
  Channels nearest(const Point &point) const;
  Channels linear(const Point &point) const;
  Channels cube_texel(int64_t i, int64_t j) const;
  Channels reconstructed(const TexelIndex &index) const;
  Channels stored(const TexelIndex &index, uint32_t in_layer) const;
  Channels border() const;
  Channels compared(Channels texel) const;
};

} // namespace weft::sampling
