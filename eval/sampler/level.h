// Which levels a sample reads, and with which filter.
#pragma once

#include "eval/sampler/sampler.h"

namespace weft::sampling {

struct LevelChoice {
  double unclamped = 0; // the specification's λ′
  double level = 0;     // d_l; its fraction is the weight of the next level
  SamplerFilter filter = SamplerFilter::nearest;
  double level_error = 0; // how far rounding can move `level`, where that is continuous
  double unclamped_error = 0;
  bool unstable = false;
  const char *undefined = nullptr;
};

// Whether the instruction's coordinates count texels rather than run from 0 to 1.
bool counts_texels(Attrs attrs, const Sampler &sampler);

LevelChoice choose_level(const TextureCall &call, const Image &image, const Sampler &sampler);

} // namespace weft::sampling
