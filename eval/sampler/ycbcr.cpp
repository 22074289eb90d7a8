// From Y'CbCr to R'G'B', with the constants of ITU-R BT.601, BT.709 and BT.2020.
#include "eval/sampler/ycbcr.h"

#include <cmath>

namespace weft::sampling {

namespace {

// The shares of red and blue in luma.
struct LumaWeights {
  double red;
  double blue;
};

LumaWeights weights_of(YcbcrModel model) {
  return model == YcbcrModel::bt601   ? LumaWeights{0.299, 0.114}
         : model == YcbcrModel::bt709 ? LumaWeights{0.2126, 0.0722}
                                      : LumaWeights{0.2627, 0.0593};
}

double expand(bool narrow, int bits, bool luma, double value) {
  const double largest = std::ldexp(1.0, bits) - 1;
  const double step = std::ldexp(1.0, bits - 8);
  if (!narrow)
    return luma ? value : value - 128 * step / largest;
  return (value * largest - (luma ? 16 : 128) * step) / ((luma ? 219 : 224) * step);
}

} // namespace

Channels convert_ycbcr(const SamplerConversion &conversion, TexelFormat format,
                       const Channels &texel) {
  if (conversion.model == YcbcrModel::rgb_identity)
    return texel;
  const int bits = conversion.bits != 0 ? conversion.bits : info_of(format).widths[0];
  const double cr = expand(conversion.narrow_range, bits, false, real(texel[0]));
  const double y = expand(conversion.narrow_range, bits, true, real(texel[1]));
  const double cb = expand(conversion.narrow_range, bits, false, real(texel[2]));
  if (conversion.model == YcbcrModel::ycbcr_identity)
    return {channel_of(cr), channel_of(y), channel_of(cb), texel[3]};

  const LumaWeights weights = weights_of(conversion.model);
  const double red = y + 2 * (1 - weights.red) * cr;
  const double blue = y + 2 * (1 - weights.blue) * cb;
  const double green =
      (y - weights.red * red - weights.blue * blue) / (1 - weights.red - weights.blue);
  return {channel_of(red), channel_of(green), channel_of(blue), texel[3]};
}

} // namespace weft::sampling
