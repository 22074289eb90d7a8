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

Driver::Driver(const Target &target, uint32_t checks,
               std::optional<DescriptorSizes> descriptor_sizes) {
  const auto context = make_context();
  WeftTarget *made = nullptr;
  check(context.get(), weft_target_create(context.get(), target_to_json(target).c_str(), &made));
  target_.reset(made, weft_target_destroy);
  options_.size = sizeof options_;
  options_.target = made;
  options_.backend = true;
  options_.passes = checks;
  if (descriptor_sizes) {
    options_.sampler_descriptor_size = descriptor_sizes->sampler;
    options_.image_descriptor_size = descriptor_sizes->image;
    options_.buffer_descriptor_size = descriptor_sizes->buffer;
  }
}

CompiledStage Driver::compile(VkPipelineShaderStageCreateInfo stage,
                              const VkShaderModuleCreateInfo &module,
                              const PipelineState &state) const {
  WeftOptions options = options_;
  options.indexing_64bit = state.indexing_64bit;
  if (state.layout != nullptr) {
    if (const std::optional<Error> &refusal = state.layout->refusal)
      throw Error(*refusal);
    options.layout = state.layout->placed.get();
  }
  stage.pNext = state.robustness;

  CompiledStage result = {make_context(), {nullptr, weft_shader_destroy}};
  WeftContext *const context = result.context.get();
  WeftCacheKey key;
  check(context, weft_cache_key(context, &stage, &module, &options, &key));
  WeftShader *shader = nullptr;
  Entry entry = find(std::to_array(key.bytes));
  if (entry == nullptr) {
    check(context, weft_compile(context, &stage, &module, &options, &shader));
    result.shader.reset(shader);
    const void *bytes = nullptr;
    size_t size = 0;
    check(context, weft_shader_save(shader, &key, &bytes, &size));
    entry = std::make_shared<std::string>(static_cast<const char *>(bytes), size);
    keep(std::to_array(key.bytes), entry);
  }
  check(context, weft_shader_load(context, &key, entry->data(), entry->size(), &shader));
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
