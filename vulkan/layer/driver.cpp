// Makes layouts, and compiles stages through the cache, with the calls that a driver would use.
#include "vulkan/layer/driver.h"

#include "vulkan/stage.h"

#include <algorithm>

namespace weft::layer {

namespace {

constexpr size_t most_cached_bytes = size_t{64} << 20;

auto make_context() {
  WeftContext *context = nullptr;
  if (weft_context_create(nullptr, &context) != WEFT_SUCCESS)
    throw std::bad_alloc();
  return decltype(CompiledPipeline::context)(context, weft_context_destroy);
}

void check(const WeftContext *context, WeftResult result) {
  if (result == WEFT_ERROR_OUT_OF_MEMORY)
    throw std::bad_alloc();
  if (result != WEFT_SUCCESS)
    throw Error{result == WEFT_ERROR_MALFORMED     ? ErrorKind::malformed
                : result == WEFT_ERROR_UNSUPPORTED ? ErrorKind::unsupported
                                                   : ErrorKind::limit,
                weft_context_error(context)};
}

std::shared_ptr<WeftTarget> make_target(Target target, bool robust_loads) {
  target.robust_loads |= robust_loads;
  const auto context = make_context();
  WeftTarget *made = nullptr;
  check(context.get(), weft_target_create(context.get(), target_to_json(target).c_str(), &made));
  return {made, weft_target_destroy};
}

bool asks_for_exact_alpha(const VkPipelineRobustnessCreateInfo *info) {
  constexpr auto buffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2;
  return info != nullptr &&
         (info->storageBuffers == buffers || info->uniformBuffers == buffers ||
          info->images == VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2);
}

// Runs `create(context)`, and returns why Weft refused it, if it did.
template <class Create> std::optional<Error> refusal_of(Create create) {
  const auto context = make_context();
  try {
    check(context.get(), create(context.get()));
    return std::nullopt;
  } catch (const Error &error) {
    return error;
  }
}

} // namespace

// The driver below converts YCbCr, so each binding has one plane here.
SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo &info) {
  WeftSetLayout *made = nullptr;
  refusal = refusal_of(
      [&](WeftContext *context) { return weft_set_layout_create(context, &info, nullptr, &made); });
  placed.reset(made, weft_set_layout_destroy);
}

Layout::Layout(std::span<const std::shared_ptr<const SetLayout>> sets,
               std::span<const VkPushConstantRange> push_constants) {
  std::vector<const WeftSetLayout *> handles;
  for (const std::shared_ptr<const SetLayout> &set : sets) {
    if (set != nullptr && set->refusal) {
      refusal = set->refusal;
      return;
    }
    handles.push_back(set != nullptr ? set->placed.get() : nullptr);
  }
  WeftLayout *made = nullptr;
  refusal = refusal_of([&](WeftContext *context) {
    return weft_layout_create_from_sets(
        context, static_cast<uint32_t>(handles.size()), handles.data(),
        static_cast<uint32_t>(push_constants.size()), push_constants.data(), &made);
  });
  placed.reset(made, weft_layout_destroy);
}

Driver::Driver(const Target &target, Robustness robustness,
               std::optional<DescriptorSizes> descriptor_sizes)
    : target_(make_target(target, false)), target_with_robust_loads_(make_target(target, true)),
      exact_alpha_(robustness.exact_alpha) {
  options_.size = sizeof options_;
  options_.backend = true;
  options_.passes = robustness.checks;
  if (descriptor_sizes) {
    options_.sampler_descriptor_size = descriptor_sizes->sampler;
    options_.image_descriptor_size = descriptor_sizes->image;
    options_.buffer_descriptor_size = descriptor_sizes->buffer;
  }
}

WeftOptions Driver::options_for(std::span<const StageSource> stages) const {
  const auto wants_exact_alpha = [](const StageSource &it) {
    return asks_for_exact_alpha(vulkan::robustness_in(it.next, it.pipeline.next));
  };
  WeftOptions options = options_;
  options.target = exact_alpha_ || std::ranges::any_of(stages, wants_exact_alpha)
                       ? target_with_robust_loads_.get()
                       : target_.get();
  const PipelineState &state = stages[0].pipeline;
  options.pipeline_flags = state.flags;
  options.pipeline_next = state.next;
  options.has_view_mask = state.view_mask.has_value();
  options.view_mask = state.view_mask.value_or(0);
  if (state.layout != nullptr) {
    if (const std::optional<Error> &refusal = state.layout->refusal)
      throw Error(*refusal);
    options.layout = state.layout->placed.get();
  }
  return options;
}

CompiledPipeline Driver::compile(std::span<const StageSource> stages) const {
  const WeftOptions options = options_for(stages);
  const auto count = static_cast<uint32_t>(stages.size());
  std::vector<VkPipelineShaderStageCreateInfo> infos;
  std::vector<VkShaderModuleCreateInfo> modules;
  for (const StageSource &source : stages) {
    infos.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, source.next, 0,
                     source.stage, VK_NULL_HANDLE, source.entry, source.specialization});
    modules.push_back(source.module);
  }

  CompiledPipeline result = {make_context(), {nullptr, weft_pipeline_destroy}};
  WeftContext *const context = result.context.get();
  WeftPipeline *made = nullptr;
  WeftCacheKey key = {};
  check(context,
        weft_pipeline_cache_key(context, count, infos.data(), modules.data(), &options, &key));
  Entry entry = find(std::to_array(key.bytes));
  if (entry == nullptr) {
    check(context,
          weft_pipeline_compile(context, count, infos.data(), modules.data(), &options, &made));
    result.shaders.reset(made);
    const void *bytes = nullptr;
    size_t size = 0;
    check(context, weft_pipeline_save(made, &key, &bytes, &size));
    entry = std::make_shared<std::string>(static_cast<const char *>(bytes), size);
    keep(std::to_array(key.bytes), entry);
  }
  check(context, weft_pipeline_load(context, &key, entry->data(), entry->size(), &made));
  result.shaders.reset(made);
  return result;
}

Driver::Entry Driver::find(const Key &key) const {
  const std::lock_guard lock(mutex_);
  const auto found = cache_.find(key);
  return found != cache_.end() ? found->second : nullptr;
}

// A full cache starts again.
void Driver::keep(const Key &key, Entry entry) const {
  const std::lock_guard lock(mutex_);
  if (cached_bytes_ > most_cached_bytes) {
    cache_.clear();
    cached_bytes_ = 0;
  }
  cached_bytes_ += entry->size();
  cache_.emplace(key, std::move(entry));
}

} // namespace weft::layer
