// Vulkan's "Sampler Y'CbCr Conversion": range expansion and the change of colour model.
#pragma once

#include "eval/sampler/format.h"

namespace weft::sampling {

// `texel` has been swizzled: Cr, Y', Cb and alpha. Nothing is clamped.
Channels convert_ycbcr(const SamplerConversion &conversion, TexelFormat format,
                       const Channels &texel);

} // namespace weft::sampling
