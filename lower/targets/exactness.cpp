// What each rule does, and when it gives Vulkan's result.
#include "lower/texture/rule.h"

#include <algorithm>

namespace weft {

namespace {

using enum Condition;
using enum Precision;

// In the order of Lowering.
constexpr LoweringInfo lowerings[] = {
    {"A texture or sampler deref becomes an index, and an offset if it is dynamic", {}},
    {"As sampler_index, with a dynamic index all in the offset", {}},
    {"An image deref becomes an index", {}},
    {"Textures, samplers and images become handles", {}},
    {"A non-uniform descriptor becomes a loop over uniform ones", {}},
    {"An input attachment is fetched at the fragment's position", {}},
    {"A read-only image is read as a texture", {}},
    {"The shader checks the bounds of each image access", {}},
    {"A cube storage image becomes a 2D array", {}},
    {"A cube storage image's size is queried as a 2D array's", {}},
    {"Image loads of narrow formats return 16-bit pairs", {{}, half}},
    {"The shader decodes an image load's format", {{}, rounding}},
    {"The shader encodes an image store's format", {{}, rounding}},
    {"Coordinates and comparator are divided by the projector", {{}, rounding}},
    {"An implicit LOD becomes explicit in a stage without derivatives", {no_sampler_bias}},
    {"A gather with four offsets becomes four gathers", {}},
    {"An offset is added to the coordinate", {one_level, rounding}},
    {"A rectangle texture is sampled as 2D", {{}, rounding}},
    {"A 1D texture is sampled as 2D", {}},
    {"The shader samples each plane and converts from YCbCr", {one_level, rounding}},
    {"The shader does the legacy clamp of coordinates", {one_level, rounding}},
    {"The shader adds the sampler's LOD bias", {no_sampler_bias, rounding}},
    {"A bias with a minimum LOD becomes an explicit LOD", {no_sampler_bias, rounding}},
    {"Gradients become an explicit LOD", {{no_sampler_bias, no_anisotropy}, rounding}},
    {"A cube direction is divided by its major axis", {{}, rounding}},
    {"A multisample fetch becomes a 2D fetch", {four_samples}},
    {"The size at a level is worked out from the size at level 0", {}},
    {"A cube array's size is queried as a 2D array's", {}},
    {"The shader does the depth comparison", {no_filtering, rounding}},
    {"The shader decodes sRGB", {no_filtering, rounding}},
    {"The shader applies the view's swizzle", {}},
    {"Gathers return their texels in Broadcom's order", {}},
};
static_assert(std::size(lowerings) == count_of<Lowering>);

bool has_work(Lowering rule, const TextureState &state) {
  switch (rule) {
  case Lowering::image_returns_16:
    return false;
  case Lowering::ycbcr:
    return state.ycbcr.has_value();
  case Lowering::clamp:
    return !state.clamp.empty();
  case Lowering::sampler_lod_bias:
    return state.lod_bias != 0;
  case Lowering::compare:
    return state.compare.has_value();
  case Lowering::srgb:
    return state.srgb;
  default:
    return true;
  }
}

void add(Exactness &sum, Exactness part) {
  sum.conditions |= part.conditions;
  sum.precision = std::max(sum.precision, part.precision);
}

} // namespace

LoweringInfo describe(Lowering rule) { return lowerings[static_cast<size_t>(rule)]; }

Exactness Target::exactness(DescriptorAddress address) const {
  const TextureState state = state_of(address);
  Exactness sum;
  for (uint32_t i = 0; i < count_of<Lowering>; ++i) {
    const auto rule = static_cast<Lowering>(i);
    if (rules.has(rule) && has_work(rule, state))
      add(sum, describe(rule).exactness);
  }
  // Without gradients, the LOD comes from the clamped coordinate and may pick the other filter.
  if (rules.has(Lowering::clamp) && !state.clamp.empty() && limits.lacks.has(Feature::gradients))
    sum.conditions |= no_filtering;
  const Packing by_policy = packing == PackingPolicy::relaxed
                                ? Packing::_16
                                : lowering::packing_by_format(packing, state);
  const Packing packed = packing_override.value_or(state.packing.value_or(by_policy));
  if (packed != Packing::none)
    add(sum, {texels_fit, packed == Packing::_8 ? byte : packed == Packing::_16 ? half : rounding});
  return sum;
}

} // namespace weft
