// Vulkan's "Scale Factor Operation, LOD Operation and Image Level(s) Selection", without
// anisotropy. Each quantity is also worked out at both ends of its rounding error.
#include "eval/sampler/level.h"

#include "eval/sampler/access.h"
#include "eval/sampler/cube.h"

#include <weft/texture.h>

#include <algorithm>
#include <cmath>

namespace weft::sampling {

namespace {

struct Interval {
  double low;
  double value;
  double high;
};

struct Derivative {
  Position value = {};
  double error = 0; // of each component
};

double longest(const Position &vector) {
  return std::max({std::fabs(vector[0]), std::fabs(vector[1]), std::fabs(vector[2])});
}

Position scaled(const Position &vector, double factor) {
  return {vector[0] * factor, vector[1] * factor, vector[2] * factor};
}

Derivative difference(const TextureCall &call, const Position &from, const Position &to) {
  return {{to[0] - from[0], to[1] - from[1], to[2] - from[2]},
          from == to ? 0 : call.rounding * (longest(from) + longest(to))};
}

Derivative gradient(const TextureCall &call, Source source) {
  const Position value = {real_of(call[source], 0), real_of(call[source], 1),
                          real_of(call[source], 2)};
  return {value, call.rounding * longest(value)};
}

// "Cube Map Derivative Transformation".
Derivative on_face(const Position &direction, const Derivative &derivative) {
  const uint32_t face = cube_face(direction);
  const auto [s, t, major] = onto_face(face, direction);
  const auto [ds, dt, dmajor] = onto_face(face, derivative.value);
  return {{(ds - s * dmajor / major) / major / 2, (dt - t * dmajor / major) / major / 2, 0},
          derivative.error / major};
}

// log2 of the larger scale factor.
Interval from_derivatives(const TextureCall &call, const Image &image, const Sampler &sampler,
                          const Position &here, const std::array<Derivative, 2> &derivatives) {
  std::array<uint32_t, 3> size = image.extent();
  if (counts_texels(call.attrs, sampler))
    size = {1, 1, 1};
  double scale = 0;
  double error = 0;
  for (Derivative derivative : derivatives) {
    if (call.attrs.get(attr::dim) == Dim::cube)
      derivative = on_face(here, derivative);
    const auto [ds, dt, dr] = derivative.value;
    const Position texels = {ds * size[0], dt * size[1], dr * size[2]};
    const double length =
        std::sqrt(texels[0] * texels[0] + texels[1] * texels[1] + texels[2] * texels[2]);
    if (std::isnan(length))
      return {NAN, NAN, NAN};
    scale = std::max(scale, length);
    error = std::max(error, 2 * derivative.error * std::ranges::max(size));
  }
  if (std::isinf(scale))
    error = 0;
  return {std::log2(std::max(scale - error, 0.0)), std::log2(scale), std::log2(scale + error)};
}

Interval implicit_lod(const TextureCall &call, const Image &image, const Sampler &sampler,
                      const Position &here) {
  const auto estimate = [&](auto place) {
    const auto &around = *call.neighbours;
    return from_derivatives(call, image, sampler, here,
                            {difference(call, place(around.left), place(around.right)),
                             difference(call, place(around.top), place(around.bottom))});
  };
  const Interval given = estimate([](const Position &lane) { return lane; });
  if (call.attrs.get(attr::dim) != Dim::cube)
    return given;
  // Hardware may normalize the lanes' directions before it takes their differences.
  const Interval leveled =
      estimate([&](const Position &lane) { return scaled(lane, longest(here) / longest(lane)); });
  return {std::fmin(given.low, leveled.low), given.value, std::fmax(given.high, leveled.high)};
}

Interval base_lod(const TextureCall &call, const Image &image, const Sampler &sampler) {
  const Position here =
      position_of(call.attrs.get(attr::dim), call[Source::coord], call[Source::projector]);
  if (call.op == Op::txd)
    return from_derivatives(call, image, sampler, here,
                            {gradient(call, Source::ddx), gradient(call, Source::ddy)});
  const bool implicit = call.op == Op::tg4 ? bool(call[Source::bias].type) : call.op != Op::txl;
  if (implicit && call.neighbours)
    return implicit_lod(call, image, sampler, here);
  const double lod = real_of(call[Source::lod]);
  return {lod, lod, lod};
}

} // namespace

bool counts_texels(Attrs attrs, const Sampler &sampler) {
  return attrs.get(attr::dim) == Dim::rect ||
         (sampler.unnormalized && attrs.get(attr::retyped) != Retyped::rect);
}

LevelChoice choose_level(const TextureCall &call, const Image &image, const Sampler &sampler) {
  const bool gather = call.op == Op::tg4;
  const bool sampler_adds_bias = !gather && !call.attrs.get(attr::applied).has(Applied::lod_bias);
  const double sampler_bias = sampler_adds_bias ? sampler.lod_bias : 0;
  const double bias = sampler_bias + real_of(call[Source::bias]);
  const Interval base = base_lod(call, image, sampler);
  const double lod = base.value + bias;
  const double min_lod = real_of(call[Source::min_lod]);
  if (std::isnan(lod) || std::isnan(min_lod))
    return {.undefined = "the level of detail is not a number"};
  // A plain gather reads the base level, whatever the sampler's clamps are.
  const bool clamps = !gather || call[Source::bias].type || call[Source::lod].type;
  const double lowest = std::max<double>(clamps ? sampler.min_lod : 0, min_lod);
  const double highest = clamps ? sampler.max_lod : INFINITY;
  if (!(lowest <= highest))
    return {.undefined = "the minimum level of detail is above the maximum"};

  const bool blends = !gather && sampler.mip_filter == SamplerFilter::linear;
  const auto select = [&](double unclamped, double side = 0) {
    // A shader that applies MinLod itself takes the sampler's bias off it, which rounds.
    const double drift = min_lod == lowest && call[Source::min_lod].type
                             ? side * call.rounding * std::fabs(sampler_bias)
                             : 0;
    const double clamped = std::clamp(unclamped, std::min(lowest + drift, highest), highest);
    const double level = std::clamp(clamped, 0.0, image.levels - 1.0);
    return LevelChoice{unclamped, blends ? level : std::ceil(level + 0.5) - 1,
                       clamped <= 0 ? sampler.mag_filter : sampler.min_filter};
  };
  const double error =
      std::isfinite(lod)
          ? call.rounding * (std::fabs(base.value) + std::fabs(bias) + std::fabs(sampler_bias))
          : 0;
  LevelChoice choice = select(lod);
  const LevelChoice low = select(std::fmin(base.low + bias - error, lod), -1);
  const LevelChoice high = select(std::fmax(base.high + bias + error, lod), 1);
  const bool reads_other_levels = std::floor(low.level) != std::floor(high.level) ||
                                  std::ceil(low.level) != std::ceil(high.level);
  // Blending in even a little of another level may change the result by any amount, if that level
  // is not resident or holds integers.
  const bool blends_smoothly =
      image.non_resident.empty() && texel_kind(image.format) == Texel::float_;
  choice.unstable = (!gather && low.filter != high.filter) ||
                    (!blends && low.level != high.level) ||
                    (!blends_smoothly && reads_other_levels);
  choice.level_error = blends ? high.level - low.level : 0;
  choice.unclamped_error = std::isfinite(lod) ? high.unclamped - low.unclamped : 0;
  return choice;
}

} // namespace weft::sampling
