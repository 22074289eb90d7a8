// Checks the standard pipeline, with images and samplers within the conditions of a target's rules.
#include "eval/verify/verify.h"
#include "lower/descriptors/slots.h"

#include <weft/driver.h>
#include <weft/verify_target.h>

namespace weft {

namespace {

// A texture may meet any sampler, so what one binding needs is asked of all.
Exactness exactness_of_all(const Target &target) {
  constexpr uint32_t unlisted = UINT32_MAX;
  Exactness sum = target.exactness({unlisted, unlisted});
  for (const BindingState &binding : target.bindings()) {
    const Exactness part = target.exactness(binding.address);
    sum.conditions |= part.conditions;
    sum.precision = std::max(sum.precision, part.precision);
  }
  return sum;
}

TexelFormat ycbcr_format(const YcbcrConversion &ycbcr) {
  using enum TexelFormat;
  if (ycbcr.planes == 1)
    return rgba8;
  const TexelFormat three_planes = ycbcr.x_chroma == ChromaSiting::full   ? g8_b8_r8_444
                                   : ycbcr.y_chroma == ChromaSiting::full ? g8_b8_r8_422
                                   : ycbcr.bits > 8                       ? g16_b16_r16_420
                                                                          : g8_b8_r8_420;
  return static_cast<TexelFormat>(static_cast<int>(three_planes) + (ycbcr.planes == 2 ? 1 : 0));
}

// What the state says is bound, or else a format of the drawn kind that any packing can hold.
TexelFormat format_for(const TextureState &state, Exactness exactness, TexelFormat drawn) {
  using enum TexelFormat;
  if (state.ycbcr)
    return ycbcr_format(*state.ycbcr);
  if (state.depth != DepthFormat::none)
    return state.depth == DepthFormat::d16 ? d16 : state.depth == DepthFormat::d24 ? d24 : d32f;
  if (state.srgb)
    return rgba8_srgb;
  if (state.format != Format::none)
    return texel_format(state.format);
  if (state.float_format)
    return rgb32f;
  if (state.compare && drawn == d32f) // a float depth has to be stated
    return d24;
  if (exactness.precision == Precision::byte && (drawn == rgba16f || drawn == rgba32f))
    return rgba8;
  return drawn;
}

void constrain_image(const TextureState &state, Exactness exactness, Image &image) {
  image.format = format_for(state, exactness, image.format);
  image.swizzle = state.swizzle;
  if (exactness.conditions.has(Condition::one_level) || state.ycbcr)
    image.levels = 1;
  if (exactness.conditions.has(Condition::four_samples))
    image.samples = std::min(image.samples, 4U);
}

void constrain_sampler(const TextureState &state, Exactness exactness, Sampler &sampler) {
  if (exactness.conditions.has(Condition::no_filtering))
    sampler.mag_filter = sampler.min_filter = sampler.mip_filter = SamplerFilter::nearest;
  if (exactness.conditions.has(Condition::no_sampler_bias) || state.lod_bias != 0)
    sampler.lod_bias = state.lod_bias;
  if (state.compare)
    sampler.compare = state.compare;
  // Vulkan has no legacy clamp. Clamping to the edge is the wrap mode that it agrees with.
  for (const Axis axis : {Axis::s, Axis::t, Axis::r}) {
    if (state.clamp.has(axis) || state.ycbcr)
      sampler.wrap[static_cast<size_t>(axis)] = SamplerWrap::clamp_to_edge;
  }
  if (const std::optional<YcbcrConversion> &ycbcr = state.ycbcr) {
    sampler.min_filter = sampler.mag_filter;
    sampler.conversion = {.model = ycbcr->model,
                          .narrow_range = ycbcr->narrow_range,
                          .midpoint = {ycbcr->x_chroma == ChromaSiting::midpoint,
                                       ycbcr->y_chroma == ChromaSiting::midpoint},
                          .chroma_filter = sampler.mag_filter,
                          .bits = ycbcr->bits};
  }
}

// Past the end of a binding lies the next one, which the shader as it was read cannot reach.
auto descriptor_counts(const PipelineOptions &pipeline) {
  std::map<eval::Binding, uint32_t> counts;
  const DriverOptions *const driver = pipeline.driver;
  if (driver != nullptr && driver->descriptors && driver->descriptors->layout) {
    for (const LayoutBinding &binding : driver->descriptors->layout->bindings)
      counts[{binding.set, binding.binding}] = binding.count;
  }
  return [counts](const eval::Binding &binding) {
    const auto found = counts.find(binding);
    return found != counts.end() ? found->second : Slots::runtime_array_slots;
  };
}

// The layout gives an inline uniform block its size.
auto inline_block_sizes(const PipelineOptions &pipeline) {
  std::map<eval::Binding, uint64_t> sizes;
  const std::optional<DescriptorOptions> &descriptors = driver_options(pipeline).descriptors;
  if (descriptors && descriptors->layout) {
    for (const LayoutBinding &binding : descriptors->layout->bindings) {
      if (binding.type == DescriptorType::inline_uniform_block)
        sizes[{binding.set, binding.binding}] = binding.count;
    }
  }
  return [sizes](const eval::Binding &binding) {
    const auto found = sizes.find(binding);
    return found != sizes.end() ? std::optional(found->second) : std::nullopt;
  };
}

bool runs(const PipelineOptions &pipeline, std::string_view pass) {
  const Result<bool> enabled = is_enabled(pipeline, pass);
  return enabled && *enabled;
}

void allow_for(const Pass &pass, eval::Tolerance &tolerance) {
  tolerance.arithmetic |= pass.inexact.has(Inexact::arithmetic);
  tolerance.races |= pass.inexact.has(Inexact::races);
}

// lower_memory checks only the buffers that apply_layout has found.
eval::Robustness robustness_of(const PipelineOptions &pipeline) {
  const MemoryOptions memory = driver_options(pipeline).memory.value_or(MemoryOptions{});
  const auto has = [&](Lowering rule) {
    return pipeline.target != nullptr && pipeline.target->rules.has(rule);
  };
  return {.buffers = memory.robust_buffers && memory.storage.has(Storage::uniform) &&
                     memory.storage.has(Storage::storage) && runs(pipeline, "apply_layout") &&
                     runs(pipeline, "lower_memory"),
          .images = has(Lowering::robust_image),
          .texel_buffers = has(Lowering::robust_texel_buffer),
          .null_images = has(Lowering::null_descriptor)};
}

std::vector<eval::Snapshot> snapshots_of(const Shader &shader, PipelineOptions pipeline) {
  std::vector<eval::Snapshot> snapshots;
  pipeline.observer = {&snapshots, [](void *user, const Pass &pass, const Shader &changed) {
                         return attempt([&] {
                           eval::check_after(pass.name, changed);
                           static_cast<decltype(snapshots) *>(user)->push_back(
                               {std::string(pass.name), changed.clone()});
                         });
                       }};
  Shader copy = shader.clone();
  run_standard_pipeline(copy, pipeline).value();
  return snapshots;
}

} // namespace

eval::Tolerance tolerance_for(const std::function<bool(std::string_view)> &is_run) {
  eval::Tolerance tolerance;
  for (const Pass &pass : all_passes()) {
    if (!pass.inexact.empty() && is_run(pass.name))
      allow_for(pass, tolerance);
  }
  return tolerance;
}

eval::VerifyOptions verify_options(const PipelineOptions &pipeline) {
  eval::VerifyOptions options;
  options.tolerance = tolerance_for([&](std::string_view pass) { return runs(pipeline, pass); });
  for (const Insertion &insertion : pipeline.insertions)
    allow_for(*insertion.pass, options.tolerance);
  options.robustness = robustness_of(pipeline);
  options.buffer_size = inline_block_sizes(pipeline);
  options.run.runtime_descriptors = descriptor_counts(pipeline);
  if (pipeline.target == nullptr)
    return options;
  const Target &target = *pipeline.target;
  for (uint32_t i = 0; i < count_of<Lowering>; ++i) {
    const auto rule = static_cast<Lowering>(i);
    options.tolerance.sampling |=
        target.rules.has(rule) && describe(rule).exactness.precision == Precision::rounding;
  }
  options.constrain = [target, shared = exactness_of_all(target)](const eval::Binding &binding,
                                                                  Image *image, Sampler *sampler) {
    const DescriptorAddress address{binding.set, binding.binding, binding.element};
    Exactness exactness = target.exactness(address);
    exactness.conditions |= shared.conditions;
    exactness.precision = std::max(exactness.precision, shared.precision);
    if (image != nullptr)
      constrain_image(target.state_of(address), exactness, *image);
    if (sampler != nullptr)
      constrain_sampler(target.state_of(address), exactness, *sampler);
  };
  return options;
}

Result<eval::Verdict> verify_pipeline(const Shader &shader, const PipelineOptions &pipeline,
                                      const eval::VerifyOptions &options) {
  return attempt([&] {
    Shader lowered = shader.clone();
    run_standard_pipeline(lowered, pipeline).value();
    eval::check_after("the pipeline", lowered);
    return eval::compare_with_history(
        shader, lowered, [&] { return snapshots_of(shader, pipeline); }, options, true);
  });
}

} // namespace weft
