// The layer as a small driver: its layouts, its options and its cache, through the C API.
#pragma once

#include <weft/spirv.h>
#include <weft/target.h>
#include <weft/weft.h>

#include <map>
#include <memory>
#include <mutex>

namespace weft::layer {

// A copy of what a descriptor set layout was made from.
struct SetLayout {
  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo &info);

  std::vector<VkDescriptorSetLayoutBinding> bindings;
};

// A pipeline layout, or the layouts that a shader object names.
struct Layout {
  // A set may be null. Never throws Error: a layout that Weft refuses keeps the reason.
  Layout(std::span<const std::shared_ptr<const SetLayout>> sets,
         std::span<const VkPushConstantRange> push_constants);

  std::shared_ptr<WeftLayout> placed; // null if each shader is to derive its own
  std::optional<Error> refusal;
};

// What a pipeline or a shader object says about all its stages.
struct PipelineState {
  std::shared_ptr<const Layout> layout = {}; // null with descriptor heaps
  const VkPipelineRobustnessCreateInfo *robustness = nullptr;
  bool indexing_64bit = false;
};

// A shader, with the context that must outlive it.
struct CompiledStage {
  std::unique_ptr<WeftContext, decltype(&weft_context_destroy)> context;
  std::unique_ptr<WeftShader, decltype(&weft_shader_destroy)> shader;
};

// Any number of threads may use it. Each call throws Error for what Weft refuses.
class Driver {
public:
  // `checks` are the WeftPassBits for the robustness that the application enabled.
  Driver(const Target &target, uint32_t checks, std::optional<DescriptorSizes> descriptor_sizes);

  // The result has always been loaded from the cache, also when it has just been compiled.
  CompiledStage compile(VkPipelineShaderStageCreateInfo stage,
                        const VkShaderModuleCreateInfo &module, const PipelineState &state) const;

private:
  using Key = std::array<uint8_t, sizeof(WeftCacheKey)>;
  using Entry = std::shared_ptr<const std::string>;

  Entry find(const Key &key) const;
  void keep(const Key &key, Entry entry) const;

  std::shared_ptr<WeftTarget> target_;
  WeftOptions options_ = {};
  mutable std::mutex mutex_; // for the next two
  mutable std::map<Key, Entry> cache_;
  mutable size_t cached_bytes_ = 0;
};

} // namespace weft::layer
