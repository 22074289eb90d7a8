// Reads WeftOptions, and the chains of a stage and of its pipeline.
#include "vulkan/api/options.h"

#include "pipeline/key_material.h"
#include "spirv/read/modes.h"

#include <weft/ir.h>

#include <cstddef>

namespace weft::vulkan {

namespace {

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

struct Checks {
  bool buffers;
  bool images;
};

// The stage's choice goes over the pipeline's, and that over the device's. Either kind of buffer
// brings the checks for both.
Checks checks_of(const VkPipelineRobustnessCreateInfo *info, Checks device) {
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

void take_pipeline_state(ReadOptions &reading, const void *stage_next, const WeftOptions &given) {
  reading.indexing_64bit =
      (given.pipeline_flags & VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT) != 0;
  reading.view_index_from_device_index =
      (given.pipeline_flags & VK_PIPELINE_CREATE_2_VIEW_INDEX_FROM_DEVICE_INDEX_BIT) != 0;
  if (given.has_view_mask)
    reading.view_mask = given.view_mask;
  if (const auto *const required =
          find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
              stage_next,
              VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO))
    reading.subgroup_size = required->requiredSubgroupSize;
}

bool reads_view_index(const Shader &shader) {
  const auto is_view_index = [](const auto &it) {
    return it.decorations.builtin() == BuiltIn::view_index;
  };
  return std::ranges::any_of(shader.variables(), [&](const Variable &variable) {
    const Type type = shader.without_arrays(shader.pointee(shader.type(variable.value)));
    return is_view_index(variable) ||
           (type.is(Kind::struct_) && std::ranges::any_of(shader.members(type), is_view_index));
  });
}

} // namespace

WeftOptions complete_options(const WeftOptions *options) {
  constexpr size_t first_release_size = offsetof(WeftOptions, sampler_descriptor_size);
  WeftOptions all = {};
  if (options == nullptr)
    return all;
  if (options->size != sizeof all && options->size != first_release_size)
    unsupported("WeftOptions::size is ", options->size, ", and this Weft knows ", sizeof all);
  std::memcpy(&all, options, options->size);
  if (all.passes >= 2 * WEFT_PASS_NULL_DESCRIPTORS)
    unsupported("WeftOptions::passes has a bit that is not known");
  if (all.descriptors > WEFT_DESCRIPTORS_CALLBACK)
    unsupported("WeftOptions::descriptors is not known");
  if (all.descriptors == WEFT_DESCRIPTORS_CALLBACK && all.find_descriptor == nullptr)
    malformed("WEFT_DESCRIPTORS_CALLBACK needs find_descriptor");
  all.pipeline_flags = pipeline_flags_of(all.pipeline_flags, all.pipeline_next);
  return all;
}

Reading::Reading(Context &context, const VkPipelineShaderStageCreateInfo &stage,
                 const VkShaderModuleCreateInfo *module, const WeftOptions *options)
    : context_(context), words_(code_of(stage, module)), selection_(context, stage) {
  const WeftOptions given = complete_options(options);
  ReadOptions &reading = selection_.options;
  if (given.capabilities != nullptr)
    reading.capabilities = std::span(given.capabilities, given.capability_count);
  reading.descriptor_sizes = descriptor_sizes_of(given);
  reading.opengl = given.opengl;
  take_pipeline_state(reading, stage.pNext, given);
}

void apply_pipeline_state(Shader &shader, const void *stage_next, const WeftOptions *options) {
  ReadOptions state;
  take_pipeline_state(state, stage_next, complete_options(options));
  if (state.view_index_from_device_index && reads_view_index(shader))
    malformed("the flag VIEW_INDEX_FROM_DEVICE_INDEX must be given when the shader is read");
  spirv::set_pipeline_modes(shader, state);
}

Lowerer::Lowerer(WeftContext &context, Stage stage, const void *stage_next,
                 const WeftOptions *options, Scope scope)
    : context_(context), given_(complete_options(options)), scope_(scope), native_(context.context),
      entries_(array_of(given_.texture_states, given_.texture_state_count, "texture_states")),
      states_(context.context, entries_,
              given_.layout != nullptr ? given_.layout->of(stage).bindings
                                       : std::span<const LayoutBinding>()),
      own_passes_(context.context), after_reading_(context.context), insertions_(context.context) {
  if (given_.backend) {
    driver_ = DriverOptions::back_end();
    driver_.optimize = (given_.pipeline_flags & VK_PIPELINE_CREATE_2_DISABLE_OPTIMIZATION_BIT) == 0;
  }
  choose_target();
  choose_descriptors(stage);
  choose_passes();
  choose_own_passes();
  choose_checks(stage_next);
}

Shader Lowerer::read(const Reading &reading) const {
  Shader shader = reading.read();
  for (const Pass *const pass : after_reading_)
    run_pass(shader, *pass, pipeline()).value();
  return shader;
}

CacheKey Lowerer::key(const Reading &reading) const {
  KeyMaterial extra(context_.context);
  require_array(given_.key_data, given_.key_data_size, "key_data");
  extra.add_bytes(given_.key_data, given_.key_data_size);
  extra.add(after_reading_.size());
  for (const Pass *const pass : after_reading_) {
    extra.add_bytes(pass->name.data(), pass->name.size());
    extra.add_bytes(pass->clean_up.data(), pass->clean_up.size());
  }
  const auto add_state = [&](DescriptorAddress address) {
    Target of_entry;
    of_entry.default_state = target_.state_of(address);
    extra.add(address.set, address.binding, address.element, of_entry.digest());
  };
  for (const WeftTextureState &entry : entries_) {
    add_state({entry.set, entry.binding, entry.element});
    add_state({entry.set, entry.binding}); // as a dynamic index finds it
  }
  return cache_key(context_.context, reading.words(), reading.options(), pipeline(), extra.bytes())
      .value();
}

CacheKey key_of_stage(WeftContext &context, const VkPipelineShaderStageCreateInfo &stage,
                      const VkShaderModuleCreateInfo *module, const WeftOptions *options) {
  const Reading reading(context.context, stage, module, options);
  return Lowerer(context, stage_of(stage.stage), stage.pNext, options).key(reading);
}

bool Lowerer::runs(std::string_view pass) const {
  return scope_ == Scope::any_pass || is_enabled(pipeline(), pass).value();
}

// Only the verifier can tell that a value of the driver's is out of scope.
PipelineOptions Lowerer::pipeline() const {
  Observer observer;
  if (given_.descriptors == WEFT_DESCRIPTORS_CALLBACK)
    observer.after_pass = [](void *, const Pass &pass, const Shader &shader) {
      return pass.name == "apply_layout" ? verify(shader) : Result<>();
    };
  return {.target = &target_,
          .observer = observer,
          .driver = &driver_,
          .with = text_of(given_.with_passes),
          .skip = text_of(given_.skip_passes),
          .insertions = insertions_};
}

void Lowerer::choose_target() {
  if (given_.target != nullptr)
    target_ = given_.target->target;
  target_.multiview |= given_.multiview;
  if (entries_.empty())
    return;
  target_.user = this;
  target_.state_callback = [](void *user, DescriptorAddress address, TextureState &state) {
    static_cast<Lowerer *>(user)->states_.apply(address, state);
  };
  target_.callback_elements = [](void *user) {
    return static_cast<Lowerer *>(user)->states_.elements();
  };
}

void Lowerer::choose_descriptors(Stage stage) {
  if (given_.descriptors == WEFT_DESCRIPTORS_KEEP && !runs("apply_layout"))
    return;
  DescriptorOptions &descriptors = driver_.descriptors.emplace();
  if (given_.descriptors == WEFT_DESCRIPTORS_MEMORY)
    descriptors.style = DescriptorStyle::memory;
  if (given_.descriptors == WEFT_DESCRIPTORS_CALLBACK)
    descriptors.callback = {this, [](void *user, Builder &b, const DescriptorRequest &wanted) {
                              const auto &self = *static_cast<const Lowerer *>(user);
                              return ask_for_descriptor(self.context_, self.given_, b, wanted);
                            }};
  if (given_.layout != nullptr)
    descriptors.layout = given_.layout->of(stage);
}

void Lowerer::choose_passes() {
  for (const WeftOp op :
       array_of(given_.native_functions, given_.native_function_count, "native_functions"))
    native_.push_back(op_of(op));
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

void Lowerer::choose_own_passes() {
  const std::span given = array_of(given_.own_passes, given_.own_pass_count, "own_passes");
  own_passes_.reserve(given.size()); // so that none moves
  for (const WeftPass &pass : given) {
    own_passes_.push_back(OwnPass(context_, pass));
    if ((pass.before == nullptr) == (pass.after == nullptr))
      malformed("the pass ", pass.name, " needs either `before` or `after`");
    const Pass *const bound = &own_passes_.back().bind();
    if (text_of(pass.after) == "read")
      after_reading_.push_back(bound);
    else if (pass.before != nullptr)
      insertions_.push_back({bound, Insertion::before, pass.before});
    else
      insertions_.push_back({bound, Insertion::after, pass.after});
  }
}

// Vulkan counts texel buffers among the buffers. A null buffer has a size of zero, so the bounds
// check serves it too.
void Lowerer::choose_checks(const void *stage_next) {
  if ((has(WEFT_PASS_ROBUST_BUFFERS) || has(WEFT_PASS_NULL_DESCRIPTORS)) &&
      !(runs("lower_memory") && runs("apply_layout")))
    malformed(has(WEFT_PASS_ROBUST_BUFFERS) ? "WEFT_PASS_ROBUST_BUFFERS"
                                            : "WEFT_PASS_NULL_DESCRIPTORS",
              " needs WEFT_PASS_LOWER_MEMORY and lowered descriptors");
  Lowerings &rules = target_.rules;
  const Checks robust =
      checks_of(robustness_in(stage_next, given_.pipeline_next),
                {.buffers = has(WEFT_PASS_ROBUST_BUFFERS),
                 .images = has(WEFT_PASS_ROBUST_IMAGES) || rules.has(Lowering::robust_image)});
  rules.set(Lowering::robust_image, robust.images);
  if (robust.buffers)
    rules.set(Lowering::robust_texel_buffer);
  if (has(WEFT_PASS_NULL_DESCRIPTORS))
    rules.set(Lowering::null_descriptor);
  if (driver_.memory)
    driver_.memory->robust_buffers = robust.buffers || has(WEFT_PASS_NULL_DESCRIPTORS);
}

} // namespace weft::vulkan
