// The C API's calls for all the stages of a pipeline: compiling and linking them, and their cache.
#include "ir/internals.h"
#include "pipeline/cache_entry.h"
#include "pipeline/key_material.h"
#include "vulkan/api/options.h"
#include "vulkan/api/shader_object.h"

#include <weft/ir.h>
#include <weft/link.h>

using namespace weft;
using namespace weft::vulkan;

struct WeftPipeline {
  explicit WeftPipeline(WeftContext &context) : owner(context) {}
  WeftPipeline(const WeftPipeline &) = delete;
  WeftPipeline &operator=(const WeftPipeline &) = delete;
  ~WeftPipeline() {
    for (WeftShader *const shader : shaders)
      ContextInternals::destroy(owner.context, shader);
  }

  Shader &add(Shader shader) {
    shaders.reserve(shaders.size() + 1); // so that nothing fails once the object exists
    shaders.push_back(wrap(owner, std::move(shader)));
    shaders.back()->is_in_pipeline = true;
    return shaders.back()->ir;
  }

  WeftContext &owner;
  Vec<WeftShader *> shaders{owner.context}; // the stages', and then the binning shader
  bool has_binning_shader = false;
  Vec<uint8_t> saved{owner.context};
};

namespace {

using StageInfos = std::span<const VkPipelineShaderStageCreateInfo>;

auto make_pipeline(WeftContext &context) {
  return std::unique_ptr<WeftPipeline, decltype(&weft_pipeline_destroy)>(
      new (ContextInternals::allocate<WeftPipeline>(context.context)) WeftPipeline(context),
      weft_pipeline_destroy);
}

const VkShaderModuleCreateInfo *module_at(const VkShaderModuleCreateInfo *modules, size_t index) {
  return modules != nullptr ? modules + index : nullptr;
}

// The stage whose positions the rasterizer gets. Past the end if it is a mesh shader, or absent.
size_t stage_to_bin(StageInfos stages) {
  for (const VkShaderStageFlagBits wanted :
       {VK_SHADER_STAGE_GEOMETRY_BIT, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
        VK_SHADER_STAGE_VERTEX_BIT}) {
    const auto found = std::ranges::find(stages, wanted, &VkPipelineShaderStageCreateInfo::stage);
    if (found != stages.end())
      return found - stages.begin();
  }
  return stages.size();
}

WeftPipeline *compile_stages(WeftContext &context, StageInfos stages,
                             const VkShaderModuleCreateInfo *modules, const WeftOptions *options) {
  auto pipeline = make_pipeline(context);
  const auto lowerer_of = [&](size_t index) {
    return Lowerer(context, stage_of(stages[index].stage), stages[index].pNext, options);
  };
  Vec<Shader *> shaders(context.context);
  for (size_t i = 0; i < stages.size(); ++i) {
    const Reading reading(context.context, stages[i], module_at(modules, i), options);
    shaders.push_back(&pipeline->add(lowerer_of(i).read(reading)));
  }
  // The stages of a ray-tracing pipeline have no varyings between them.
  if (std::ranges::any_of(shaders, [](const Shader *it) { return it->stage() < Stage::raygen; }))
    link_stages(shaders).value();

  const size_t binned = complete_options(options).binning ? stage_to_bin(stages) : stages.size();
  pipeline->has_binning_shader = binned != stages.size();
  if (pipeline->has_binning_shader)
    pipeline->add(make_binning_shader(*shaders[binned]).value());
  for (size_t i = 0; i < pipeline->shaders.size(); ++i)
    lowerer_of(i < stages.size() ? i : binned).lower(pipeline->shaders[i]->ir);
  return pipeline.release();
}

} // namespace

WeftResult weft_pipeline_compile(WeftContext *context, uint32_t stage_count,
                                 const VkPipelineShaderStageCreateInfo *stages,
                                 const VkShaderModuleCreateInfo *modules,
                                 const WeftOptions *options, WeftPipeline **pipeline) {
  return guarded(context, pipeline, [&] {
    return compile_stages(*context, array_of(stages, stage_count, "stages"), modules, options);
  });
}

void weft_pipeline_destroy(WeftPipeline *pipeline) {
  if (pipeline != nullptr)
    ContextInternals::destroy(pipeline->owner.context, pipeline);
}

WeftShader *weft_pipeline_shader(const WeftPipeline *pipeline, uint32_t index) {
  const uint32_t stage_count = pipeline->shaders.size() - (pipeline->has_binning_shader ? 1 : 0);
  return index < stage_count ? pipeline->shaders[index] : nullptr;
}

WeftShader *weft_pipeline_binning_shader(const WeftPipeline *pipeline) {
  return pipeline->has_binning_shader ? pipeline->shaders.back() : nullptr;
}

WeftResult weft_pipeline_cache_key(WeftContext *context, uint32_t stage_count,
                                   const VkPipelineShaderStageCreateInfo *stages,
                                   const VkShaderModuleCreateInfo *modules,
                                   const WeftOptions *options, WeftCacheKey *key) {
  return guarded(context, [&] {
    require_array(stages, stage_count, "stages");
    KeyMaterial all(context->context);
    all.add(stage_count, complete_options(options).binning);
    for (uint32_t i = 0; i < stage_count; ++i) {
      const CacheKey alone = key_of_stage(*context, stages[i], module_at(modules, i), options);
      all.add_bytes(alone.data(), alone.size());
    }
    std::ranges::copy(wide_checksum(all.bytes().data(), all.bytes().size()), key->bytes);
  });
}

WeftResult weft_pipeline_save(WeftPipeline *pipeline, const WeftCacheKey *key, const void **bytes,
                              size_t *size) {
  *size = 0;
  return guarded(&pipeline->owner, bytes, [&] {
    Vec<const Shader *> shaders(pipeline->owner.context);
    for (const WeftShader *const shader : pipeline->shaders)
      shaders.push_back(&shader->ir);
    pipeline->saved = encode_pipeline_entry(
        pipeline->owner.context, shaders, pipeline->has_binning_shader, std::to_array(key->bytes));
    *size = pipeline->saved.size();
    return pipeline->saved.data();
  });
}

WeftResult weft_pipeline_load(WeftContext *context, const WeftCacheKey *key, const void *bytes,
                              size_t size, WeftPipeline **pipeline) {
  return guarded(context, pipeline, [&] {
    const PipelineEntry entry = split_pipeline_entry(
        context->context, array_of(static_cast<const uint8_t *>(bytes), size, "bytes"),
        std::to_array(key->bytes));
    auto made = make_pipeline(*context);
    for (const std::span<const uint8_t> stored : entry.shaders)
      made->add(decode(context->context, stored).value());
    made->has_binning_shader = entry.has_binning_shader && !entry.shaders.empty();
    return made.release();
  });
}
