// Generates the random images and samplers of one test.
#include "eval/verify/random_environment.h"

#include "eval/sampler/format.h"

#include <weft/texture.h>

namespace weft::eval {

namespace {

using enum TexelFormat;

// A storage image with no format of its own holds whatever is stored.
TexelFormat storage_format(const ImageUse &use) {
  constexpr TexelFormat formats[][4] = {{r32f, rg32f, rg32f, rgba32f},
                                        {r32i, rg32i, rg32i, rgba32i},
                                        {r32ui, rg32ui, rg32ui, rgba32ui}};
  const Texel kind = use.attrs.get(attr::texel);
  if (use.attrs.get(attr::format) != Format::none)
    return texel_format(use.attrs.get(attr::format));
  if (use.texel.width() == 64 && kind != Texel::float_)
    return kind == Texel::sint ? r64i : r64ui;
  const ImageAction action = image_action(use.op);
  const bool writes = action == ImageAction::store || action == ImageAction::atomic;
  return formats[static_cast<size_t>(kind)][writes ? use.texel.components() - 1 : 3];
}

TexelFormat sampled_format(Rng &rng, const Distribution &distribution, Texel kind, bool compared) {
  if (kind == Texel::sint)
    return rng.among({rgba8i, rgba16i, rgba32i});
  if (kind == Texel::uint)
    return rng.among({rgba8ui, rgba16ui, rgba32ui});
  if (compared)
    return rng.among({d16, d24, d32f});
  return distribution.filters ? rng.among({rgba8, rgba8, rgba16f, rgba32f}) : rgba16f;
}

// The sides all differ, so that a pass which confuses two of them is caught. An image that is read
// by integer coordinates is larger, to hold those of a workgroup.
Image generate_shape(Rng &rng, const ImageUse &use, bool is_storage) {
  const Retyped retyped = use.attrs.get(attr::retyped);
  Image image{.dim = retyped == Retyped::_1d    ? Dim::_1d
                     : retyped == Retyped::cube ? Dim::cube
                                                : use.attrs.get(attr::dim)};
  const uint32_t axes = size_components(image.dim, false);
  const bool is_large = (is_storage || use.op == Op::txf) && axes < 3;
  image.width = is_large ? rng.among({16U, 20U}) : rng.among({8U, 12U, 16U});
  if (axes > 1)
    image.height = image.dim == Dim::cube ? image.width : is_large ? 18 : rng.among({4U, 6U, 10U});
  if (axes > 2)
    image.depth = 5;
  if (use.attrs.get(attr::arrayed) && retyped != Retyped::cube)
    image.layers = image.dim == Dim::cube ? 2 : 3;
  if (image.dim == Dim::cube)
    image.layers *= 6;
  if (use.attrs.get(attr::multisampled) || retyped == Retyped::multisampled ||
      retyped == Retyped::subpass_multisampled)
    image.samples = rng.among({4U, 4U, 8U});
  else if (image.dim <= Dim::cube && !is_storage && !rng.one_in(3))
    image.levels = std::bit_width(image.width);
  return image;
}

// Any bytes are a texel of a normalized format. Integers fit 16 bits, and floats a half's range.
void generate_texels(Rng &rng, const Distribution &distribution, Image &image) {
  const sampling::FormatInfo &info = sampling::info_of(image.format);
  image.bytes.resize(image.byte_count());
  if (info.numeric <= sampling::Numeric::srgb) {
    std::ranges::generate(image.bytes, [&] { return static_cast<uint8_t>(rng.bits()); });
    return;
  }
  const Texel kind = texel_kind(image.format);
  const bool is_wide = distribution.least_float < 0;
  const uint32_t shift = 64 - std::min<uint32_t>(info.widths[0], 16);
  const auto channel = [&]() -> uint64_t {
    const bool is_round = distribution.edge == Edge::ties || distribution.edge == Edge::all_equal;
    if (kind == Texel::float_ && is_round)
      return sampling::channel_of(distribution.edge == Edge::ties ? rng.below(3) / 2.0 : 0.5);
    if (kind == Texel::float_)
      return sampling::channel_of(is_wide && image.format != d32f ? rng.between(-2, 2)
                                                                  : rng.between(0, 1));
    if (!is_wide)
      return rng.below(4);
    return kind == Texel::uint ? rng.bits() >> shift
                               : static_cast<uint64_t>(static_cast<int64_t>(rng.bits()) >> shift);
  };
  for (size_t at = 0; at < image.bytes.size(); at += info.bytes)
    sampling::encode(image.format, {channel(), channel(), channel(), channel()}, &image.bytes[at]);
}

} // namespace

Image RandomEnvironment::generate_image(const Binding &binding, const ImageUse &use) const {
  Rng rng = rng_.with({binding.set, binding.binding, binding.element});
  const Binding first{binding.set, binding.binding};
  const bool is_storage = traits_of(use.op).has(Trait::image);
  Image image = generate_shape(rng, use, is_storage);
  const auto known = hints_.texel_kinds.find(first);
  const Texel kind = known != hints_.texel_kinds.end() ? known->second : use.attrs.get(attr::texel);
  image.format = sampled_format(rng, distribution_, kind, hints_.compared_images.contains(first));
  if (options_.constrain)
    options_.constrain(binding, &image, nullptr);
  if (is_storage && image.dim != Dim::subpass)
    image.format = storage_format(use);
  image.bytes.resize(image.format == none ? 0 : image.byte_count());
  if (const char *const fault = image.fault())
    throw Error{ErrorKind::unsupported,
                "the image drawn for " + binding.name() + " cannot be: " + fault};
  generate_texels(rng, distribution_, image);
  image.null = distribution_.edge == Edge::short_buffers && options_.robustness.null_images &&
               !is_attachment(use.attrs) && rng.one_in(2);
  if (hints_.sparse_images.contains(first)) {
    for (size_t i = 0; i < image.texel_count(); ++i)
      image.non_resident.push_back(rng.one_in(8));
  }
  return image;
}

const Image *RandomEnvironment::image(const Binding &binding, const ImageUse &use) {
  const Binding first{binding.set, binding.binding};
  hints_.reads_floats |= use.attrs.get(attr::texel) == Texel::float_;
  if (traits_of(use.op).has(Trait::texture) && use.attrs.get(attr::sources).has(Source::comparator))
    hints_.compared_images.insert(first);
  if (traits_of(use.op).has(Trait::texture) && use.attrs.get(attr::sources).has(Source::coord))
    hints_.texel_kinds[first] = use.attrs.get(attr::texel);
  if (use.attrs.get(attr::sparse))
    hints_.sparse_images.insert(first);
  auto found = images_.find(binding);
  if (found == images_.end()) {
    if (images_.size() >= most_images)
      return nullptr;
    found = images_.emplace(binding, generate_image(binding, use)).first;
  }
  return &found->second;
}

const Sampler *RandomEnvironment::sampler(const Binding &binding) {
  const auto [entry, is_new] = samplers_.try_emplace(binding);
  Sampler &sampler = entry->second;
  if (!is_new)
    return &sampler;
  Rng rng = rng_.with({binding.set, binding.binding, binding.element, 1});
  if (distribution_.filters) {
    sampler.mag_filter = rng.one_in(4) ? SamplerFilter::nearest : SamplerFilter::linear;
    sampler.min_filter = rng.one_in(4) ? rng.any<SamplerFilter>() : sampler.mag_filter;
    sampler.mip_filter = rng.any<SamplerFilter>();
  }
  for (SamplerWrap &wrap : sampler.wrap)
    wrap = rng.one_in(2) ? SamplerWrap::repeat : rng.any<SamplerWrap>();
  sampler.border = rng.any<SamplerBorder>();
  sampler.compare = rng.among(
      {CompareOp::less, CompareOp::less_or_equal, CompareOp::greater, CompareOp::greater_or_equal});
  sampler.lod_bias = rng.among({0.F, 0.F, -0.7F, 0.8F});
  sampler.min_lod = rng.one_in(6) ? 0.7F : 0;
  sampler.max_lod = rng.one_in(6) ? 1.8F : sampler.max_lod;
  if (options_.constrain)
    options_.constrain(binding, nullptr, &sampler);
  return &sampler;
}

} // namespace weft::eval
