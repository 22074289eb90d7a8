// The C API's way from a pipeline stage to a shader: by compiling, or through the cache.
#include "ir/internals.h"
#include "ir/verify/typing.h"
#include "pipeline/key_material.h"
#include "support/fail.h"
#include "vulkan/api/objects.h"
#include "vulkan/api/texture_state.h"
#include "vulkan/stage.h"

#include <weft/cache.h>
#include <weft/driver.h>
#include <weft/ir.h>
#include <weft/link.h>

#include <algorithm>
#include <cstddef>
#include <exception>

// An exception must not pass through the driver's frames, so it waits here.
struct WeftBuilder {
  weft::Builder &builder;
  std::exception_ptr failure = {};

  template <class Work> WeftValue make(Work work) noexcept {
    try {
      return failure ? 0 : work().id;
    } catch (...) {
      failure = std::current_exception();
      return 0;
    }
  }
};

namespace weft::vulkan {

namespace {

// A caller that was built against an earlier header gives fewer members, and the rest are zero.
WeftOptions complete(const WeftOptions *options) {
  WeftOptions all = {};
  if (options == nullptr)
    return all;
  if (options->size != sizeof all && options->size != offsetof(WeftOptions, backend) &&
      options->size != offsetof(WeftOptions, with_passes) &&
      options->size != offsetof(WeftOptions, sampler_descriptor_size))
    unsupported("WeftOptions::size is ", options->size, ", and this Weft knows ", sizeof all);
  std::memcpy(&all, options, options->size);
  return all;
}

WeftOptions checked(const WeftOptions &options) {
  if (options.passes >= 2 * WEFT_PASS_NULL_DESCRIPTORS)
    unsupported("WeftOptions::passes has a bit that is not known");
  if (options.descriptors > WEFT_DESCRIPTORS_CALLBACK)
    unsupported("WeftOptions::descriptors is not known");
  if (options.descriptors == WEFT_DESCRIPTORS_CALLBACK && options.find_descriptor == nullptr)
    malformed("WEFT_DESCRIPTORS_CALLBACK needs find_descriptor");
  return options;
}

std::optional<DescriptorSizes> descriptor_sizes_of(const WeftOptions &options) {
  const DescriptorSizes sizes = {options.sampler_descriptor_size, options.image_descriptor_size,
                                 options.buffer_descriptor_size};
  if ((sizes.sampler | sizes.image | sizes.buffer) == 0)
    return std::nullopt;
  if (std::min({sizes.sampler, sizes.image, sizes.buffer}) == 0)
    malformed("WeftOptions needs all three descriptor sizes, or none");
  return sizes;
}

std::span<const uint32_t> code_of(const VkPipelineShaderStageCreateInfo &stage,
                                  const VkShaderModuleCreateInfo *module) {
  if (module == nullptr)
    module = find_in_chain<VkShaderModuleCreateInfo>(stage.pNext,
                                                     VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (module == nullptr)
    malformed("the stage has no VkShaderModuleCreateInfo");
  return words_of(*module);
}

struct Robustness {
  bool buffers;
  bool images;
};

// The stage's own choice goes over the device's. Either kind of buffer brings the checks for both.
Robustness robustness_of(const VkPipelineShaderStageCreateInfo &stage, Robustness device) {
  const auto *const info = find_in_chain<VkPipelineRobustnessCreateInfo>(
      stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO);
  if (info == nullptr)
    return device;
  const auto checks = [&](VkPipelineRobustnessBufferBehavior behavior) {
    return behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT
               ? device.buffers
               : behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  };
  return {checks(info->storageBuffers) || checks(info->uniformBuffers),
          info->images == VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT
              ? device.images
              : info->images != VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED};
}

// The arguments of weft_compile(), as the C++ calls take them.
class Request {
public:
  Request(Context &context, const VkPipelineShaderStageCreateInfo &stage,
          const VkShaderModuleCreateInfo *module, const WeftOptions *options)
      : context_(context), given_(checked(complete(options))), words_(code_of(stage, module)),
        selection_(context, stage), native_(context),
        entries_(array_of(given_.texture_states, given_.texture_state_count, "texture_states")),
        states_(context, entries_,
                given_.layout != nullptr ? given_.layout->of(*selection_.options.stage).bindings
                                         : std::span<const LayoutBinding>()) {
    if (given_.capabilities != nullptr)
      selection_.options.capabilities = std::span(given_.capabilities, given_.capability_count);
    selection_.options.descriptor_sizes = descriptor_sizes_of(given_);
    selection_.options.indexing_64bit = given_.indexing_64bit;
    if (given_.backend)
      driver_ = DriverOptions::back_end();
    choose_target();
    choose_descriptors();
    choose_passes();
    choose_checks(stage);
  }
  Request(const Request &) = delete;
  Request &operator=(const Request &) = delete;

  Shader read() const { return read_spirv(context_, words_, selection_.options).value(); }
  Shader lower(Shader shader) const {
    run_standard_pipeline(shader, pipeline()).value();
    return shader;
  }

  // `linked` has the keys of all the stages of a pipeline, each for itself.
  CacheKey key(std::span<const CacheKey> linked = {}) const {
    KeyMaterial extra(context_);
    extra.add_bytes(linked.data(), linked.size_bytes());
    extra.add_bytes(given_.key_data, array_of(static_cast<const uint8_t *>(given_.key_data),
                                              given_.key_data_size, "key_data")
                                         .size());
    const auto add_state = [&](DescriptorAddress address) {
      Target of_entry;
      of_entry.default_state = target_.state_of(address);
      extra.add(address.set, address.binding, address.element, of_entry.digest());
    };
    for (const WeftTextureState &entry : entries_) {
      add_state({entry.set, entry.binding, entry.element});
      add_state({entry.set, entry.binding}); // as a dynamic index finds it
    }
    return cache_key(context_, words_, selection_.options, pipeline(), extra.bytes()).value();
  }

private:
  bool has(WeftPassBits pass) const { return (given_.passes & pass) != 0; }
  bool runs(std::string_view pass) const { return is_enabled(pipeline(), pass).value(); }

  // Only the verifier can tell that a value of the driver's is out of scope.
  PipelineOptions pipeline() const {
    Observer observer;
    if (given_.descriptors == WEFT_DESCRIPTORS_CALLBACK)
      observer.after_pass = [](void *, const Pass &pass, const Shader &shader) {
        return pass.name == "apply_layout" ? verify(shader) : Result<>();
      };
    return {.target = &target_,
            .observer = observer,
            .driver = &driver_,
            .with = given_.with_passes != nullptr ? given_.with_passes : "",
            .skip = given_.skip_passes != nullptr ? given_.skip_passes : ""};
  }

  void choose_target() {
    if (given_.target != nullptr)
      target_ = given_.target->target;
    target_.multiview |= given_.multiview;
    if (entries_.empty())
      return;
    target_.user = this;
    target_.state_callback = [](void *user, DescriptorAddress address, TextureState &state) {
      static_cast<Request *>(user)->states_.apply(address, state);
    };
    target_.callback_elements = [](void *user) {
      return static_cast<Request *>(user)->states_.elements();
    };
  }

  void choose_descriptors() {
    if (given_.descriptors == WEFT_DESCRIPTORS_KEEP && !runs("apply_layout"))
      return;
    DescriptorOptions &descriptors = driver_.descriptors.emplace();
    if (given_.descriptors == WEFT_DESCRIPTORS_MEMORY)
      descriptors.style = DescriptorStyle::memory;
    if (given_.descriptors == WEFT_DESCRIPTORS_CALLBACK)
      descriptors.callback = {this, find_descriptor};
    if (given_.layout != nullptr)
      descriptors.layout = given_.layout->of(*selection_.options.stage);
  }

  static Value find_descriptor(void *user, Builder &b, const DescriptorRequest &wanted) {
    const WeftOptions &given = static_cast<Request *>(user)->given_;
    const WeftDescriptorRequest request{static_cast<WeftDescriptorKind>(wanted.kind),
                                        wanted.set,
                                        wanted.binding,
                                        wanted.element.id,
                                        wanted.non_uniform,
                                        wanted.plane};
    WeftBuilder builder{b};
    const WeftValue answer = given.find_descriptor(given.user, &builder, &request);
    if (builder.failure)
      std::rethrow_exception(builder.failure);
    return {answer};
  }

  void choose_passes() {
    for (const WeftOp op :
         array_of(given_.native_functions, given_.native_function_count, "native_functions"))
      native_.push_back(static_cast<Op>(op));
    driver_.remove_unused_variables |= has(WEFT_PASS_REMOVE_UNUSED_VARIABLES);
    if (given_.select_elements != 0)
      driver_.select_elements = given_.select_elements;
    driver_.zero_shared_memory |= has(WEFT_PASS_ZERO_SHARED_MEMORY);
    if (has(WEFT_PASS_LOWER_MEMORY) || runs("lower_memory"))
      driver_.memory = {driver_.memory.value_or(MemoryOptions{})
                            .storage.without(Set<Storage>(given_.kept_storage))};
    if (has(WEFT_PASS_LOWER_INTERFACE) || runs("lower_interface"))
      driver_.io = InterfaceOptions{has(WEFT_PASS_MERGE_CLIP_AND_CULL) ||
                                    (driver_.io && driver_.io->merge_clip_and_cull)};
    driver_.expand_functions |= has(WEFT_PASS_EXPAND_FUNCTIONS);
    driver_.native_functions = native_;
    driver_.scalarize |= has(WEFT_PASS_SCALARIZE);
    driver_.simplify_algebra |= has(WEFT_PASS_SIMPLIFY_ALGEBRA);
    driver_.reduce_control_flow |= has(WEFT_PASS_REDUCE_CONTROL_FLOW);
    driver_.boolean_masks |= has(WEFT_PASS_BOOLEAN_MASKS);
    driver_.leave_ssa |= has(WEFT_PASS_LEAVE_SSA);
  }

  // Vulkan counts texel buffers among the buffers. A null buffer has a size of zero, so the bounds
  // check serves it too.
  void choose_checks(const VkPipelineShaderStageCreateInfo &stage) {
    if ((has(WEFT_PASS_ROBUST_BUFFERS) || has(WEFT_PASS_NULL_DESCRIPTORS)) &&
        !(runs("lower_memory") && runs("apply_layout")))
      malformed(has(WEFT_PASS_ROBUST_BUFFERS) ? "WEFT_PASS_ROBUST_BUFFERS"
                                              : "WEFT_PASS_NULL_DESCRIPTORS",
                " needs WEFT_PASS_LOWER_MEMORY and lowered descriptors");
    Lowerings &rules = target_.rules;
    const Robustness robust = robustness_of(
        stage, {.buffers = has(WEFT_PASS_ROBUST_BUFFERS),
                .images = has(WEFT_PASS_ROBUST_IMAGES) || rules.has(Lowering::robust_image)});
    rules.set(Lowering::robust_image, robust.images);
    if (robust.buffers)
      rules.set(Lowering::robust_texel_buffer);
    if (has(WEFT_PASS_NULL_DESCRIPTORS))
      rules.set(Lowering::null_descriptor);
    if (driver_.memory)
      driver_.memory->robust_buffers = robust.buffers || has(WEFT_PASS_NULL_DESCRIPTORS);
  }

  Context &context_;
  const WeftOptions given_;
  std::span<const uint32_t> words_;
  StageSelection selection_;
  Vec<Op> native_;
  std::span<const WeftTextureState> entries_;
  TextureStates states_;
  Target target_;
  DriverOptions driver_;
};

// Those of weft_compile_pipeline().
class PipelineRequest {
public:
  PipelineRequest(Context &context, uint32_t count, const VkPipelineShaderStageCreateInfo *stages,
                  const VkShaderModuleCreateInfo *modules, const WeftOptions *options)
      : count_(count) {
    if (count > most_stages)
      malformed("a pipeline has at most ", most_stages, " stages to link");
    require_array(stages, count, "stages");
    for (uint32_t i = 0; i < count; ++i)
      requests_[i].emplace(context, stages[i], modules != nullptr ? modules + i : nullptr, options);
  }

  void compile(WeftContext &context, WeftShader **results) const {
    std::optional<Shader> shaders[most_stages];
    Shader *pointers[most_stages] = {};
    for (uint32_t i = 0; i < count_; ++i)
      pointers[i] = &shaders[i].emplace(requests_[i]->read());
    link_stages({pointers, count_}).value();
    for (uint32_t i = 0; i < count_; ++i)
      results[i] = wrap(context, requests_[i]->lower(std::move(*pointers[i])));
  }

  void find_keys(WeftCacheKey *results) const {
    CacheKey alone[most_stages];
    for (uint32_t i = 0; i < count_; ++i)
      alone[i] = requests_[i]->key();
    for (uint32_t i = 0; i < count_; ++i)
      std::ranges::copy(requests_[i]->key({alone, count_}), results[i].bytes);
  }

private:
  static constexpr uint32_t most_stages = 5;

  std::optional<Request> requests_[most_stages];
  uint32_t count_;
};

Type unsigned_type(uint32_t width, uint32_t components) {
  if (width < 8 || width > 64 || !std::has_single_bit(width) || components - 1 >= 4)
    malformed("there is no vector of ", components, " integers of ", width, " bits");
  return Type::scalar(Kind::uint, width).vector(components);
}

} // namespace

WeftShader *wrap(WeftContext &context, Shader shader) {
  return new (ContextInternals::allocate<WeftShader>(context.context))
      WeftShader{context, std::move(shader)};
}

} // namespace weft::vulkan

using namespace weft;
using namespace weft::vulkan;

WeftResult weft_compile(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                        const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                        WeftShader **shader) {
  return guarded(context, shader, [&] {
    const Request request(context->context, *stage, module, options);
    return wrap(*context, request.lower(request.read()));
  });
}

WeftResult weft_compile_pipeline(WeftContext *context, uint32_t stage_count,
                                 const VkPipelineShaderStageCreateInfo *stages,
                                 const VkShaderModuleCreateInfo *modules,
                                 const WeftOptions *options, WeftShader **shaders) {
  std::fill_n(shaders, stage_count, nullptr);
  const WeftResult result = guarded(context, [&] {
    PipelineRequest(context->context, stage_count, stages, modules, options)
        .compile(*context, shaders);
  });
  for (uint32_t i = 0; i < stage_count && result != WEFT_SUCCESS; ++i)
    weft_shader_destroy(std::exchange(shaders[i], nullptr));
  return result;
}

void weft_shader_destroy(WeftShader *shader) {
  if (shader != nullptr)
    ContextInternals::destroy(shader->owner.context, shader);
}

WeftValue weft_build_constant(WeftBuilder *builder, uint32_t width, uint64_t bits) {
  return builder->make(
      [&] { return builder->builder.shader().constant(unsigned_type(width, 1), bits); });
}

WeftValue weft_build(WeftBuilder *builder, WeftOp op, uint32_t width, uint32_t components,
                     uint32_t operand_count, const WeftValue *operands, uint64_t attributes) {
  return builder->make([&] {
    Shader &shader = builder->builder.shader();
    const auto wanted = static_cast<Op>(std::min<uint32_t>(op, UINT16_MAX));
    if (!shader.info(wanted).traits.has_any({Trait::alu, Trait::intrinsic}))
      malformed("op ", static_cast<uint32_t>(op), " is neither arithmetic nor an intrinsic");
    Vec<Value> values(shader.context());
    for (const WeftValue operand : array_of(operands, operand_count, "operands")) {
      if (operand >= shader.value_bound() || !shader.type({operand}) ||
          shader.op({operand}) == Op::none)
        malformed("an operand of the driver's ", shader.info(wanted).name, " is not a value");
      values.push_back({operand});
    }
    const Value v = builder->builder.emit(wanted, unsigned_type(width, components), values.from(0),
                                          {attributes});
    check_types(shader, v);
    return v;
  });
}

WeftResult weft_cache_key(WeftContext *context, const VkPipelineShaderStageCreateInfo *stage,
                          const VkShaderModuleCreateInfo *module, const WeftOptions *options,
                          WeftCacheKey *key) {
  return guarded(context, [&] {
    std::ranges::copy(Request(context->context, *stage, module, options).key(), key->bytes);
  });
}

WeftResult weft_pipeline_cache_keys(WeftContext *context, uint32_t stage_count,
                                    const VkPipelineShaderStageCreateInfo *stages,
                                    const VkShaderModuleCreateInfo *modules,
                                    const WeftOptions *options, WeftCacheKey *keys) {
  return guarded(context, [&] {
    PipelineRequest(context->context, stage_count, stages, modules, options).find_keys(keys);
  });
}

WeftResult weft_shader_save(WeftShader *shader, const WeftCacheKey *key, const void **bytes,
                            size_t *size) {
  *size = 0;
  return guarded(&shader->owner, bytes, [&] {
    shader->bytes = encode_cache_entry(shader->ir, std::to_array(key->bytes)).value();
    *size = shader->bytes.size();
    return shader->bytes.data();
  });
}

WeftResult weft_shader_load(WeftContext *context, const WeftCacheKey *key, const void *bytes,
                            size_t size, WeftShader **shader) {
  return guarded(context, shader, [&] {
    const std::span entry = array_of(static_cast<const uint8_t *>(bytes), size, "bytes");
    return wrap(*context,
                decode_cache_entry(context->context, entry, std::to_array(key->bytes)).value());
  });
}
