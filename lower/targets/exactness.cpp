// What each rule does, and when it gives Vulkan's result.
#include "lower/texture/packing.h"

#include <algorithm>

namespace weft {

namespace {

using enum Condition;
using enum Precision;

constexpr LoweringInfo lowerings[] = {
#define WEFT_LOWERING(name, kind, step, precision, conditions, summary)                            \
  {summary, {Set<Condition> conditions, precision}},
#include <weft/lowerings.def>
#undef WEFT_LOWERING
};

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
