// Runs passes on a shader that a driver holds. Each call works on a copy, so a failure changes
// nothing.
#include "vulkan/api/options.h"
#include "vulkan/api/shader_object.h"

#include <weft/link.h>

using namespace weft;
using namespace weft::vulkan;

namespace {

// `work` gets the copy and the pipeline's options, and returns whether it changed the copy.
template <class Work>
WeftResult change_shader(WeftShader *shader, const WeftOptions *options, bool *changed, Work work) {
  bool has_changed = false;
  const WeftResult result = guarded(&shader->owner, [&] {
    Shader copy = shader->copy_to_change();
    const Lowerer lowerer(shader->owner, copy.stage(), nullptr, options, Lowerer::Scope::any_pass);
    has_changed = work(copy, lowerer.pipeline());
    shader->adopt(std::move(copy));
  });
  if (changed != nullptr)
    *changed = has_changed;
  return result;
}

} // namespace

WeftResult weft_shader_run_passes(WeftShader *shader, const char *names, const WeftOptions *options,
                                  bool *changed) {
  return change_shader(shader, options, changed,
                       [&](Shader &copy, const PipelineOptions &pipeline) {
                         return run_passes(copy, text_of(names), pipeline).value();
                       });
}

WeftResult weft_shader_run_pass(WeftShader *shader, const WeftPass *pass,
                                const WeftOptions *options, bool *changed) {
  return change_shader(shader, options, changed,
                       [&](Shader &copy, const PipelineOptions &pipeline) {
                         OwnPass own(shader->owner, *pass);
                         return run_pass(copy, own.bind(), pipeline).value();
                       });
}

WeftResult weft_shader_lower(WeftShader *shader, const VkPipelineShaderStageCreateInfo *stage,
                             const WeftOptions *options) {
  return guarded(&shader->owner, [&] {
    const void *const stage_next = stage != nullptr ? stage->pNext : nullptr;
    Shader copy = shader->copy_to_change();
    apply_pipeline_state(copy, stage_next, options);
    Lowerer(shader->owner, copy.stage(), stage_next, options).lower(copy);
    shader->adopt(std::move(copy));
  });
}

WeftResult weft_shader_binning_copy(const WeftShader *shader, WeftShader **copy) {
  return guarded(&shader->owner, copy, [&] {
    return wrap(shader->owner, make_binning_shader(shader->verified()).value());
  });
}

WeftResult weft_link_shaders(uint32_t shader_count, WeftShader *const *shaders) {
  if (shader_count == 0)
    return WEFT_SUCCESS;
  return guarded(&shaders[0]->owner, [&] {
    constexpr uint32_t most_stages = 5;
    if (shader_count > most_stages)
      malformed("a pipeline has at most ", most_stages, " stages to link");
    std::optional<Shader> copies[most_stages];
    Shader *pointers[most_stages] = {};
    for (uint32_t i = 0; i < shader_count; ++i)
      pointers[i] = &copies[i].emplace(shaders[i]->copy_to_change());
    link_stages({pointers, shader_count}).value();
    for (uint32_t i = 0; i < shader_count; ++i)
      shaders[i]->adopt(std::move(*pointers[i]));
  });
}

WeftResult weft_shader_build(WeftContext *context, VkShaderStageFlagBits stage,
                             const char *entry_name, const WeftPass *pass, WeftShader **shader) {
  return guarded(context, shader, [&] {
    Shader ir(context->context, stage_of(stage));
    ir.set_entry_name(text_of(entry_name));
    OwnPass own(*context, *pass);
    run_pass(ir, own.bind(), {}).value();
    return wrap(*context, std::move(ir));
  });
}
