// Gives C a shader's information and its analyses.
#include "vulkan/api/shader_object.h"
#include "vulkan/stage.h"

#include <weft/info.h>

using namespace weft;
using namespace weft::vulkan;

namespace {

WeftShader::Info summarize(const Shader &ir) {
  ShaderInfo info = gather_info(ir).value();
  WeftShader::Info made(ir.context());
  made.constant_data = std::move(info.constant_data);
  for (const auto *list : {&info.inputs, &info.outputs}) {
    for (const VaryingInfo &it : *list)
      made.varyings.push_back({it.location, it.components, summarize_type(ir, it.type),
                               it.qualifiers.bits, it.second_source});
  }
  for (const VaryingInfo &it : info.inputs)
    made.upper_halves.push_back(it.upper_half);
  for (const auto *list : {&info.system_values, &info.builtin_outputs}) {
    for (const BuiltIn builtin : *list)
      made.builtins.push_back(static_cast<WeftBuiltIn>(builtin));
  }
  for (const BindingInfo &it : info.bindings)
    made.bindings.push_back(
        {it.set, it.binding, vulkan_type(it.type), it.count, it.uses.bits, it.variable.id});
  for (const FeedbackInfo &it : info.feedback)
    made.feedback.push_back({it.builtin.has_value(),
                             static_cast<WeftBuiltIn>(it.builtin.value_or(BuiltIn{})), it.location,
                             it.component, summarize_type(ir, it.type), it.stream, it.captured,
                             it.buffer, it.offset, it.stride});
  made.summary = {
      .stage = flag_of(ir.stage()),
      .input_count = info.inputs.size(),
      .output_count = info.outputs.size(),
      .system_value_count = info.system_values.size(),
      .builtin_output_count = info.builtin_outputs.size(),
      .binding_count = info.bindings.size(),
      .inputs = made.varyings.data(),
      .outputs = made.varyings.data() + info.inputs.size(),
      .system_values = made.builtins.data(),
      .builtin_outputs = made.builtins.data() + info.system_values.size(),
      .bindings = made.bindings.data(),
      .push_constant_offset = info.push_constant_offset,
      .push_constant_size = info.push_constant_size,
      .workgroup_size = {info.workgroup_size[0], info.workgroup_size[1], info.workgroup_size[2]},
      .shared_size = info.shared_size,
      .scratch_size = info.scratch_size,
      .clip_distances = info.clip_distances,
      .cull_distances = info.cull_distances,
      .discards = info.discards,
      .sample_shading = info.sample_shading,
      .early_fragment_tests = info.early_fragment_tests,
      .uses_derivatives = info.uses_derivatives,
      .writes_memory = info.writes_memory,
      .feedback_count = made.feedback.size(),
      .feedback = made.feedback.data(),
      .constant_data_size = 4 * made.constant_data.size(),
      .constant_data = made.constant_data.data(),
      .input_clip_distances = info.input_clip_distances,
      .input_cull_distances = info.input_cull_distances,
      .is_upper_half = made.upper_halves.data()};
  return made;
}

const WeftShader::Analyses *analyses_that_know(const WeftShader *shader, WeftValue value) {
  return shader->analyses && value < shader->analyses->value_bound ? &*shader->analyses : nullptr;
}

} // namespace

WeftResult weft_shader_info(WeftShader *shader, const WeftInfo **info) {
  return guarded(&shader->owner, info, [&] {
    if (!shader->is_summarized)
      shader->info = summarize(shader->verified());
    shader->is_summarized = true;
    return &shader->info->summary;
  });
}

WeftResult weft_shader_analyze(WeftShader *shader, uint32_t *value_count) {
  return guarded(&shader->owner, [&] {
    const Shader &ir = shader->verified();
    if (!shader->is_analyzed)
      shader->analyses =
          WeftShader::Analyses{Numbering(ir), UseLists(ir), Divergence(ir), ir.value_bound()};
    shader->is_analyzed = true;
    if (value_count != nullptr)
      *value_count = shader->analyses->numbers.size();
  });
}

uint32_t weft_number(const WeftShader *shader, WeftValue value) {
  const WeftShader::Analyses *const known = analyses_that_know(shader, value);
  return known != nullptr ? known->numbers[{value}].value_or(WEFT_NO_NUMBER) : WEFT_NO_NUMBER;
}

bool weft_is_divergent(const WeftShader *shader, WeftValue value) {
  const WeftShader::Analyses *const known = analyses_that_know(shader, value);
  return known == nullptr || known->divergence.is_divergent({value});
}

WeftValue weft_user(const WeftShader *shader, WeftValue value, uint32_t index, uint32_t *operand) {
  const WeftShader::Analyses *const known = analyses_that_know(shader, value);
  const std::span users = known != nullptr ? known->uses.users({value}) : std::span<const User>();
  if (index >= users.size())
    return 0;
  if (operand != nullptr)
    *operand = users[index].operand;
  return users[index].instruction.id;
}
