// Texture instructions: queries, fetches, samples and gathers, in the order of Vulkan's steps.
#include "eval/sampler/cube.h"
#include "eval/sampler/filter.h"
#include "eval/sampler/level.h"
#include "eval/sampler/ycbcr.h"

#include <weft/texture.h>

#include <algorithm>
#include <cmath>

namespace weft::sampling {

namespace {

constexpr uint32_t identity_fragment_mask = 0x76543210; // sample i is fragment i
// No colour model amplifies an error in its input by more than this factor.
constexpr double conversion_gain = 4;

class TextureRun {
public:
  TextureRun(const TextureCall &call, const Image &image, const Sampler *sampler)
      : call_(call), image_(image), sampler_(sampler), attrs_(call.attrs),
        dim_(attrs_.get(attr::dim)),
        plane_(static_cast<uint32_t>(integer_of(call[Source::plane]))) {}

  Outcome run() {
    if (image_.null)
      return {.has_residency = false};
    if (const char *const reason = dimension_mismatch(attrs_, image_))
      return undefined(reason);
    if (plane_ >= plane_count(image_.format))
      return undefined("the image has no such plane");
    switch (call_.op) {
    case Op::txs:
      return size();
    case Op::texture_levels:
      return count(image_.levels);
    case Op::texture_samples:
      return count(image_.samples);
    case Op::txf_mask:
      return count(identity_fragment_mask);
    case Op::txf:
    case Op::txf_ms:
    case Op::txf_fragment:
      return fetch();
    default:
      return sampler_ != nullptr ? sample() : undefined("there is no sampler");
    }
  }

private:
  bool has(Source source) const { return static_cast<bool>(call_[source].type); }
  bool shader_does(Applied step) const { return attrs_.get(attr::applied).has(step); }
  const SamplerConversion *conversion() const {
    return sampler_ != nullptr && sampler_->conversion ? &*sampler_->conversion : nullptr;
  }

  Outcome count(uint32_t number) const { return {deliver({}, call_.type, {number}, 1)}; }

  Outcome size() const {
    const int64_t level = integer_of(call_[Source::lod]);
    if (level < 0 || level >= image_.levels)
      return undefined("the image has no such level");
    return size_of(attrs_, call_.type, image_, static_cast<uint32_t>(level));
  }

  Outcome fetch() {
    if (const char *const reason = texel_mismatch(attrs_, image_))
      return undefined(reason);
    if (plane_count(image_.format) > 1 && !has(Source::plane))
      return undefined("a Y'CbCr image cannot be fetched from");
    const std::optional<TexelAddress> address =
        locate(attrs_, image_, call_[Source::coord], call_[Source::offset], call_[Source::sample],
               call_[Source::lod], plane_);
    if (!address)
      return image_.robust || call_.robust ? finish(view(zero_texel(image_.format)))
                                           : outside_image();
    outcome_.resident = is_resident(image_, *address);
    return finish(view(read_texel(image_, *address, !shader_does(Applied::srgb))));
  }

  Outcome sample() {
    if (const char *const reason = place())
      return undefined(reason);
    const LevelChoice choice = choose_level(call_, image_, *sampler_);
    if (choice.undefined != nullptr)
      return undefined(choice.undefined);
    outcome_.unstable |= choice.unstable;
    if (call_.op == Op::lod) {
      attrs_.set(attr::texel, Texel::float_);
      outcome_.error_bound = choice.unclamped_error;
      outcome_.bits =
          deliver(attrs_, call_.type, {channel_of(choice.level), channel_of(choice.unclamped)}, 2);
      return outcome_;
    }
    if (const char *const reason = sampler_mismatch(choice))
      return undefined(reason);
    const auto level = static_cast<uint32_t>(choice.level);
    if (call_.op == Op::tg4)
      return finish(gather(level));

    const double weight = choice.level - level;
    const Weighted levels[] = {
        {colour(level, choice.filter), 1 - weight},
        {weight > 0 ? colour(level + 1, choice.filter) : Channels{}, weight}};
    note_level_error(choice, levels);
    Channels result = weighted_sum(levels);
    if (!attrs_.get(attr::dref))
      result = view(result);
    if (conversion() != nullptr && !has(Source::plane)) {
      result = convert_ycbcr(*conversion(), image_.format, result);
      outcome_.error_bound = conversion_gain * (outcome_.error_bound + call_.rounding);
    }
    return finish(result);
  }

  void note_level_error(const LevelChoice &choice, std::span<const Weighted> levels) {
    if (choice.level_error == 0)
      return;
    double magnitude = 1;
    for (const Weighted &level : levels) {
      for (const uint64_t channel : level.texel)
        magnitude = std::fmax(magnitude, std::fabs(real(channel)));
    }
    outcome_.error_bound += 2 * magnitude * choice.level_error;
  }

  // "Instruction/Format/Sampler/Image View Validation".
  const char *sampler_mismatch(const LevelChoice &choice) const {
    const bool gathers = call_.op == Op::tg4;
    const bool integers = texel_kind(image_.format) != Texel::float_;
    if (has(Source::comparator) && (!sampler_->compare || integers))
      return "a comparing instruction needs a comparing sampler and an image of depths";
    if (integers && !gathers &&
        (choice.filter == SamplerFilter::linear || choice.level != std::floor(choice.level)))
      return "integer texels cannot be filtered";
    if (sampler_->unnormalized && (dim_ == Dim::cube || dim_ == Dim::_3d))
      return "only 1D and 2D images take unnormalized coordinates";
    if (!has(Source::plane) && conversion() == nullptr && plane_count(image_.format) > 1)
      return "a multi-planar image needs a sampler with a Y'CbCr conversion";
    if (conversion() != nullptr && (gathers || integers || has(Source::offset)))
      return "a Y'CbCr conversion allows no gather, offset or integer format";
    return texel_mismatch(attrs_, image_);
  }

  // Works out `position_` and `layer_`, or says why they are undefined.
  const char *place() {
    position_ = position_of(dim_, call_[Source::coord], call_[Source::projector]);
    const double layer = real_of(call_[Source::coord], axis_count(dim_));
    const uint32_t faces = dim_ == Dim::cube ? 6 : 1;
    if (!std::isfinite(position_[0] + position_[1] + position_[2]) || std::isnan(layer))
      return "a coordinate is not a finite number";
    const uint32_t last = image_.layers / faces - 1;
    layer_ = faces * static_cast<uint32_t>(std::clamp<double>(std::nearbyint(layer), 0, last));
    return dim_ == Dim::cube ? place_on_face() : nullptr;
  }

  const char *place_on_face() {
    const uint32_t face = cube_face(position_);
    const auto [s, t, major] = onto_face(face, position_);
    if (major == 0)
      return "a cube's direction is zero";
    outcome_.unstable |= std::max(std::fabs(s), std::fabs(t)) > major * (1 - call_.rounding);
    const double divisor = shader_does(Applied::normalize_cube) ? 1 : major;
    position_ = {(s / divisor + 1) / 2, (t / divisor + 1) / 2, 0};
    layer_ += face;
    return nullptr;
  }

  Surface surface(uint32_t level, uint32_t plane) {
    Surface surface{image_, *sampler_, outcome_, dim_,
                    layer_, level,     plane,    !shader_does(Applied::srgb)};
    if (has(Source::comparator)) {
      const double projector = has(Source::projector) ? real_of(call_[Source::projector]) : 1;
      surface.reference = real_of(call_[Source::comparator]) / projector;
      if (std::isfinite(*surface.reference))
        surface.reference_error = call_.rounding * std::fabs(*surface.reference);
    }
    return surface;
  }

  Point point_on(const Surface &surface, const Operand &offset) const {
    Point point;
    for (uint32_t axis = 0; axis < surface.axes(); ++axis) {
      const double size = surface.extent()[axis];
      const double texels = position_[axis] * (counts_texels(attrs_, *sampler_) ? 1 : size);
      const auto shift = static_cast<double>(integer_of(offset, axis));
      point.at[axis] = texels + shift;
      point.error[axis] =
          call_.rounding * (dim_ == Dim::cube ? size : std::fabs(texels) + std::fabs(shift));
    }
    return point;
  }

  Channels colour(uint32_t level, SamplerFilter filter) {
    if (has(Source::plane) || plane_count(image_.format) == 1) {
      const Surface plane = surface(level, plane_);
      return plane.filtered(plane_ > 0 && conversion() != nullptr ? conversion()->chroma_filter
                                                                  : filter,
                            point_on(plane, call_[Source::offset]));
    }
    const Surface luma = surface(level, 0);
    const Point point = point_on(luma, {});
    const Channels first = chroma(surface(level, 1), filter, point);
    const uint64_t cr =
        plane_count(image_.format) == 2 ? first[1] : chroma(surface(level, 2), filter, point)[0];
    return {cr, luma.filtered(filter, point)[0], first[0], channel_of(1)};
  }

  // "Chroma Reconstruction" at a point of the luma plane.
  Channels chroma(Surface plane, SamplerFilter filter, Point point) const {
    if (conversion()->explicit_reconstruction) {
      plane.reconstruction = conversion();
      return plane.filtered(filter, point);
    }
    for (uint32_t axis = 0; axis < 2; ++axis) {
      if (info_of(image_.format).chroma_step[axis] == 2)
        point.at[axis] = (point.at[axis] + (conversion()->midpoint[axis] ? 0 : 0.5)) / 2;
    }
    return plane.filtered(conversion()->chroma_filter, point);
  }

  Channels gather(uint32_t level) {
    constexpr TexelIndex corners[] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    const Surface plane = surface(level, plane_);
    Channels result = {};
    for (size_t i = 0; i < 4; ++i) {
      const Operand &own_offset = call_.sources[static_cast<size_t>(Source::offset0) + i];
      TexelIndex index = plane.gather_origin(
          point_on(plane, own_offset.type ? own_offset : call_[Source::offset]));
      for (size_t axis = 0; axis < 2 && !own_offset.type; ++axis)
        index[axis] += corners[i][axis];
      result[i] = view(plane.texel(index))[attrs_.get(attr::component)];
      // Vulkan leaves open how the missing texel at a cube's corner is made up.
      const auto is_beyond = [&](int64_t at) { return at < 0 || at >= plane.extent()[0]; };
      outcome_.unstable |= dim_ == Dim::cube && is_beyond(index[0]) && is_beyond(index[1]);
      // As in GLSL, each of four offsets selects a whole footprint, which counts as read.
      for (size_t k = 0; k < 3 && own_offset.type; ++k)
        plane.texel({index[0] + corners[k][0], index[1] + corners[k][1]});
    }
    // Broadcom's order is i0j0, i1j0, i0j1, i1j1.
    if (attrs_.get(attr::broadcom_order))
      return {result[3], result[2], result[0], result[1]};
    return result;
  }

  Channels view(const Channels &texel) const {
    return shader_does(Applied::swizzle) || has(Source::plane) ? texel : swizzled(image_, texel);
  }

  Outcome finish(const Channels &channels) {
    outcome_.bits = deliver(attrs_, call_.type, channels, attrs_.get(attr::dref) ? 1 : 4);
    return outcome_;
  }

  const TextureCall &call_;
  const Image &image_;
  const Sampler *sampler_;
  Attrs attrs_;
  Dim dim_;
  uint32_t plane_;
  Position position_ = {}; // on a cube, within the face
  uint32_t layer_ = 0;
  Outcome outcome_;
};

} // namespace

Position position_of(Dim dim, const Operand &coord, const Operand &projector) {
  Position position = {};
  for (uint32_t axis = 0; axis < axis_count(dim); ++axis)
    position[axis] = real_of(coord, axis) / (projector.type ? real_of(projector) : 1);
  return position;
}

Outcome run_texture(const TextureCall &call, const Image &image, const Sampler *sampler) {
  return TextureRun(call, image, sampler).run();
}

} // namespace weft::sampling
