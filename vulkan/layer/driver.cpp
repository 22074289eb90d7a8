// Makes layouts, and compiles stages through the cache, with the calls that a driver would use.
#include "vulkan/layer/driver.h"

#include <algorithm>

namespace weft::layer {

namespace {

constexpr size_t most_cached_bytes = size_t{64} << 20;

auto make_context() {
  WeftContext *context = nullptr;
  if (weft_context_create(nullptr, &context) != WEFT_SUCCESS)
    throw std::bad_alloc();
  return decltype(CompiledStage::context)(context, weft_context_destroy);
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

bool has_mutable_binding(const std::shared_ptr<const SetLayout> &set) {
  return set != nullptr && std::ranges::count(set->bindings, VK_DESCRIPTOR_TYPE_MUTABLE_EXT,
                                              &VkDescriptorSetLayoutBinding::descriptorType) != 0;
}

} // namespace

// Weft asks only whether there are immutable samplers, and the application's array may not last.
SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo &info)
    : bindings(info.pBindings, info.pBindings + info.bindingCount) {
  static constexpr VkSampler some_sampler = VK_NULL_HANDLE;
  for (VkDescriptorSetLayoutBinding &binding : bindings) {
    if (binding.pImmutableSamplers != nullptr)
      binding.pImmutableSamplers = &some_sampler;
  }
}

// A mutable binding has no flat slot, but the types that one shader gives it do.
Layout::Layout(std::span<const std::shared_ptr<const SetLayout>> sets,
               std::span<const VkPushConstantRange> push_constants) {
  if (std::ranges::any_of(sets, has_mutable_binding))
    return;
  std::vector<VkDescriptorSetLayoutCreateInfo> infos(sets.size());
  std::vector<const VkDescriptorSetLayoutCreateInfo *> pointers(sets.size());
  for (size_t i = 0; i < sets.size(); ++i) {
    if (sets[i] == nullptr)
      continue;
    infos[i] = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                static_cast<uint32_t>(sets[i]->bindings.size()), sets[i]->bindings.data()};
    pointers[i] = &infos[i];
  }
  const auto context = make_context();
  WeftLayout *made = nullptr;
  try {
    check(context.get(), weft_layout_create_with_planes(
                             context.get(), static_cast<uint32_t>(sets.size()), pointers.data(),
                             static_cast<uint32_t>(push_constants.size()), push_constants.data(), 0,
                             nullptr, &made));
    placed.reset(made, weft_layout_destroy);
  } catch (const Error &error) {
    refusal = error;
  }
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
    return asks_for_exact_alpha(it.pipeline.robustness);
  };
  WeftOptions options = options_;
  options.target = exact_alpha_ || std::ranges::any_of(stages, wants_exact_alpha)
                       ? target_with_robust_loads_.get()
                       : target_.get();
  const PipelineState &state = stages[0].pipeline;
  options.indexing_64bit = state.indexing_64bit;
  if (state.layout != nullptr) {
    if (const std::optional<Error> &refusal = state.layout->refusal)
      throw Error(*refusal);
    options.layout = state.layout->placed.get();
  }
  return options;
}

CompiledStage Driver::compile(std::span<const StageSource> stages, size_t index) const {
  const WeftOptions options = options_for(stages);
  const auto count = static_cast<uint32_t>(stages.size());
  std::vector<VkPipelineShaderStageCreateInfo> infos;
  std::vector<VkShaderModuleCreateInfo> modules;
  for (const StageSource &source : stages) {
    infos.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                     source.pipeline.robustness, 0, source.stage, VK_NULL_HANDLE, source.entry,
                     source.specialization});
    modules.push_back(source.module);
  }

  CompiledStage result = {make_context(), {nullptr, weft_shader_destroy}};
  WeftContext *const context = result.context.get();
  std::vector<WeftCacheKey> keys(count);
  check(context, weft_pipeline_cache_keys(context, count, infos.data(), modules.data(), &options,
                                          keys.data()));
  Entry entry = find(std::to_array(keys[index].bytes));
  if (entry == nullptr) {
    std::vector<WeftShader *> made(count);
    std::vector<decltype(CompiledStage::shader)> shaders;
    shaders.reserve(count);
    check(context, weft_compile_pipeline(context, count, infos.data(), modules.data(), &options,
                                         made.data()));
    for (WeftShader *const shader : made)
      shaders.emplace_back(shader, weft_shader_destroy);
    for (size_t i = 0; i < count; ++i) {
      const void *bytes = nullptr;
      size_t size = 0;
      check(context, weft_shader_save(made[i], &keys[i], &bytes, &size));
      const Entry saved = std::make_shared<std::string>(static_cast<const char *>(bytes), size);
      keep(std::to_array(keys[i].bytes), saved);
      entry = i == index ? saved : entry;
    }
  }
  WeftShader *shader = nullptr;
  check(context, weft_shader_load(context, &keys[index], entry->data(), entry->size(), &shader));
  result.shader.reset(shader);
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
