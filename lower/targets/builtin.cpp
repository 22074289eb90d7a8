// The built-in targets.
#include "lower/back_end/builtin.h"
#include "support/suggest.h"

#include <weft/target.h>

#include <algorithm>
#include <array>

namespace weft {

namespace {

constexpr OffsetRange four_bits = {-8, 7};
constexpr OffsetRange six_bits = {-32, 31};

constexpr Set<Feature> videocore_lacks = {Feature::sparse,
                                          Feature::min_lod,
                                          Feature::dynamic_indexing,
                                          Feature::bindless,
                                          Feature::formatless_stores,
                                          Feature::multisample_storage,
                                          Feature::float_image_atomics,
                                          Feature::arithmetic_64,
                                          Feature::tessellation};

void generic(Target &) {}

void scalar(Target &target) { target.back_end = back_ends::scalar(); }

void v3d(Target &target) {
  using enum Lowering;
  target.rules = {sampler_index,    image_index,    image_cube_as_array, image_returns_16,
                  pack_image_store, project,        no_derivatives,      split_gather,
                  gradients,        normalize_cube, multisample_fetch,   gather_order,
                  input_attachment, ycbcr};
  target.packing = PackingPolicy::relaxed;
  target.packs_workgroups = true;
  target.limits = {.lacks = videocore_lacks,
                   .offsets = four_bits,
                   .gather_offsets = four_bits,
                   .textures = 24,
                   .samplers = 24};
  target.back_end = back_ends::v3d();
}

void vc4(Target &target) {
  using enum Lowering;
  target.rules = {sampler_index,  project, no_derivatives, _1d_as_2d, clamp,
                  normalize_cube, compare, srgb,           swizzle};
  target.packing = PackingPolicy::word;
  target.limits = {.lacks = videocore_lacks |
                            Set<Feature>{Feature::gather, Feature::gradients, Feature::offsets,
                                         Feature::fetch, Feature::queries, Feature::_3d,
                                         Feature::arrays, Feature::integer_textures,
                                         Feature::float_formats, Feature::storage_images},
                   .textures = 16,
                   .samplers = 24,
                   .multisample_fetch = true};
  target.back_end = back_ends::vc4();
}

void nouveau(Target &target) {
  using enum Lowering;
  target.rules = {sampler_index, image_index, project, split_gather};
  target.limits = {.offsets = four_bits, .gather_offsets = six_bits};
  target.back_end = back_ends::nvidia();
}

void nvk(Target &target) {
  using enum Lowering;
  target.rules = {bindless,  image_cube_size, project,          no_derivatives,
                  gradients, normalize_cube,  input_attachment, ycbcr};
  target.gradient_cases = {GradientCase::_3d, GradientCase::cube, GradientCase::comparing,
                           GradientCase::min_lod};
  target.limits = {.offsets = four_bits, .gather_offsets = six_bits};
  target.back_end = back_ends::nvidia();
}

struct Row {
  BuiltinTarget target;
  void (*define)(Target &);
};

constexpr Row rows[] = {
    {{"generic", "Vulkan's own texture semantics; refuses nothing"}, generic},
    {{"v3d", "Broadcom VideoCore VI and VII: Raspberry Pi 4 and 5"}, v3d},
    {{"vc4", "Broadcom VideoCore IV: Raspberry Pi 0 to 3"}, vc4},
    {{"nouveau", "NVIDIA, with four-offset gathers split and descriptors in slots"}, nouveau},
    {{"nvk", "NVIDIA from nvc0 on, with bindless descriptors"}, nvk},
    {{"scalar", "A scalar GPU with Vulkan's own texture semantics; refuses nothing"}, scalar},
};

constexpr auto targets = [] {
  std::array<BuiltinTarget, std::size(rows)> list = {};
  std::ranges::transform(rows, list.begin(), &Row::target);
  return list;
}();

} // namespace

std::span<const BuiltinTarget> builtin_targets() { return targets; }

Result<Target> builtin_target(std::string_view name) {
  return attempt([&] {
    const auto found = std::ranges::find(targets, name, &BuiltinTarget::name);
    if (found == targets.end()) {
      std::string_view names[std::size(targets)];
      std::ranges::transform(targets, names, &BuiltinTarget::name);
      throw Error{ErrorKind::malformed, unknown_name("target", name, names)};
    }
    Target target;
    target.name = name;
    rows[found - targets.begin()].define(target);
    return target;
  });
}

} // namespace weft
