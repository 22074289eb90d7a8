// The layer as a small driver: its layouts, its options and its cache, through the C API.
#pragma once

#include <weft/spirv.h>
#include <weft/target.h>
#include <weft/weft.h>

#include <map>
#include <memory>
#include <mutex>

namespace weft::layer {

// A layout that Weft refuses keeps the reason, so neither of these constructors throws Error.
struct SetLayout {
  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo &info);

  std::shared_ptr<WeftSetLayout> placed;
  std::optional<Error> refusal;
};

// A pipeline layout, or the layouts that a shader object names.
struct Layout {
  // A set may be null.
  Layout(std::span<const std::shared_ptr<const SetLayout>> sets,
         std::span<const VkPushConstantRange> push_constants);

  std::shared_ptr<WeftLayout> placed;
  std::optional<Error> refusal;
};

// What a pipeline or a shader object says about all its stages.
struct PipelineState {
  std::shared_ptr<const Layout> layout = {}; // null with descriptor heaps
  VkPipelineCreateFlags2 flags = 0;
  const void *next = nullptr; // the pipeline's chain
  std::optional<uint32_t> view_mask = {};
};

// A stage, as pipelines and shader objects both give it.
struct StageSource {
  VkShaderStageFlagBits stage;
  const char *entry;
  const VkSpecializationInfo *specialization;
  VkShaderModuleCreateInfo module = {};
  const char *unreachable = nullptr; // why the layer cannot get at the code, or replace it
  PipelineState pipeline = {};
  const void *next = nullptr; // the stage's chain
};

// A pipeline's shaders, with the context that must outlive them.
struct CompiledPipeline {
  std::unique_ptr<WeftContext, decltype(&weft_context_destroy)> context;
  std::unique_ptr<WeftPipeline, decltype(&weft_pipeline_destroy)> shaders;
};

// What the application's features promise.
struct Robustness {
  uint32_t checks = 0;      // WeftPassBits
  bool exact_alpha = false; // outside an image or a texel buffer, as the view's format has it
};

// Any number of threads may use it. Each call throws Error for what Weft refuses.
class Driver {
public:
  Driver(const Target &target, Robustness robustness,
         std::optional<DescriptorSizes> descriptor_sizes);

  // Links and compiles `stages`, which are of one pipeline. The result has always been loaded from
  // the cache, also when it has just been compiled.
  CompiledPipeline compile(std::span<const StageSource> stages) const;

private:
  using Key = std::array<uint8_t, sizeof(WeftCacheKey)>;
  using Entry = std::shared_ptr<const std::string>;

  WeftOptions options_for(std::span<const StageSource> stages) const;
  Entry find(const Key &key) const;
  void keep(const Key &key, Entry entry) const;

  std::shared_ptr<WeftTarget> target_;
  // The layer does not know what is bound, so only the driver below can give the exact alpha.
  std::shared_ptr<WeftTarget> target_with_robust_loads_;
  bool exact_alpha_;
  WeftOptions options_ = {};
  mutable std::mutex mutex_; // for the next two
  mutable std::map<Key, Entry> cache_;
  mutable size_t cached_bytes_ = 0;
};

} // namespace weft::layer
