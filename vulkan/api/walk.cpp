// Lets C read a shader: its instructions, its information and the analyses.
#include "vulkan/api/objects.h"
#include "vulkan/stage.h"

#include <weft/info.h>
#include <weft/ir.h>

#include <algorithm>

using namespace weft;
using namespace weft::vulkan;

namespace {

WeftType describe(const Shader &shader, Type type) {
  const Type data = type.is_pointer() ? shader.pointee(type) : type;
  return {static_cast<WeftKind>(type.kind()), data.is_plain() ? data.width() : 0,
          data.is_plain() ? data.components() : 0, static_cast<WeftStorage>(type.storage())};
}

bool give(std::optional<uint32_t> found, uint32_t *number) {
  if (found && number != nullptr)
    *number = *found;
  return found.has_value();
}

void fill_info(WeftShader &shader) {
  ShaderInfo info = gather_info(shader.ir).value();
  shader.varyings.clear();
  shader.builtins.clear();
  shader.bindings.clear();
  shader.feedback.clear();
  shader.constant_data = std::move(info.constant_data);
  for (const auto *list : {&info.inputs, &info.outputs}) {
    for (const VaryingInfo &it : *list)
      shader.varyings.push_back({it.location, it.components, describe(shader.ir, it.type),
                                 it.qualifiers.bits, it.second_source});
  }
  for (const auto *list : {&info.system_values, &info.builtin_outputs}) {
    for (const BuiltIn builtin : *list)
      shader.builtins.push_back(static_cast<WeftBuiltIn>(builtin));
  }
  for (const BindingInfo &it : info.bindings)
    shader.bindings.push_back(
        {it.set, it.binding, vulkan_type(it.type), it.count, it.uses.bits, it.variable.id});
  for (const FeedbackInfo &it : info.feedback)
    shader.feedback.push_back({it.builtin.has_value(),
                               static_cast<WeftBuiltIn>(it.builtin.value_or(BuiltIn{})),
                               it.location, it.component, describe(shader.ir, it.type), it.stream,
                               it.captured, it.buffer, it.offset, it.stride});
  shader.info = {
      .stage = flag_of(shader.ir.stage()),
      .input_count = info.inputs.size(),
      .output_count = info.outputs.size(),
      .system_value_count = info.system_values.size(),
      .builtin_output_count = info.builtin_outputs.size(),
      .binding_count = info.bindings.size(),
      .inputs = shader.varyings.data(),
      .outputs = shader.varyings.data() + info.inputs.size(),
      .system_values = shader.builtins.data(),
      .builtin_outputs = shader.builtins.data() + info.system_values.size(),
      .bindings = shader.bindings.data(),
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
      .feedback_count = shader.feedback.size(),
      .feedback = shader.feedback.data(),
      .constant_data_size = 4 * shader.constant_data.size(),
      .constant_data = shader.constant_data.data()};
}

} // namespace

WeftValue weft_next(const WeftShader *shader, WeftValue value) {
  return shader->ir.next({value}).id;
}

WeftInstruction weft_instruction(const WeftShader *shader, WeftValue value) {
  const Shader &ir = shader->ir;
  const Value v{value};
  const Op op = ir.op(v);
  const uint32_t count = ir.operands(v).size();
  const bool has_arguments = ir.is(v, Trait::jump) || op == Op::loop || op == Op::case_;
  return {static_cast<WeftOp>(op), ir.info(op).traits.bits, describe(ir, ir.type(v)), count,
          has_arguments ? ir.first_argument(v) : count};
}

WeftValue weft_operand(const WeftShader *shader, WeftValue value, uint32_t index) {
  const Operands operands = shader->ir.operands({value});
  return index < operands.size() ? operands[index].id : 0;
}

WeftValue weft_texture_source(const WeftShader *shader, WeftValue value, WeftSource source) {
  if (!shader->ir.is({value}, Trait::texture) || source >= count_of<Source>)
    return 0;
  return find_source(shader->ir, {value}, static_cast<Source>(source)).id;
}

uint64_t weft_attribute(const WeftShader *shader, WeftValue value, WeftAttribute attribute) {
  const std::span numbers = shader->ir.info(shader->ir.op({value})).attributes();
  if (std::ranges::count(numbers, attribute) == 0)
    return 0;
  return shader->ir.get({value}, all_attributes()[attribute].field);
}

uint64_t weft_attribute_bits(WeftAttribute attribute, uint64_t value) {
  return attribute < all_attributes().size() ? all_attributes()[attribute].field(value).bits : 0;
}

bool weft_constant(const WeftShader *shader, WeftValue value, uint32_t component, uint64_t *bits) {
  const Type type = shader->ir.type({value});
  const bool exists = type.is_plain() && component < type.components();
  const std::optional found = exists ? shader->ir.constant_bits({value}, component) : std::nullopt;
  *bits = found.value_or(0);
  return found.has_value();
}

WeftValue weft_destination(const WeftShader *shader, WeftValue value) {
  const Shader &ir = shader->ir;
  const Value v{value};
  if (ir.is(v, Trait::jump))
    return ir.target_of(v).id;
  return ir.is(v, Trait::opens) || ir.is(v, Trait::label) ? ir.next_label(v).id : 0;
}

bool weft_decoration(const WeftShader *shader, WeftValue variable, WeftDecoration decoration,
                     uint32_t *number) {
  if (shader->ir.op({variable}) != Op::variable || decoration >= count_of<Decoration>)
    return false;
  const Decorations &decorations = shader->ir.variable({variable}).decorations;
  const auto key = static_cast<Decoration>(decoration);
  return decorations.has(key) && give(decorations.get(key), number);
}

bool weft_mode(const WeftShader *shader, WeftMode mode, uint32_t *number) {
  return mode < count_of<Mode> && give(shader->ir.mode(static_cast<Mode>(mode)), number);
}

WeftResult weft_shader_print(WeftShader *shader, const char **text) {
  return guarded(&shader->owner, text, [&] {
    const std::string printed = print(shader->ir);
    shader->bytes.resize(printed.size() + 1);
    return static_cast<const char *>(
        std::memcpy(shader->bytes.data(), printed.c_str(), printed.size() + 1));
  });
}

const char *weft_op_name(const WeftContext *context, WeftOp op, int *length) {
  const auto wanted = static_cast<Op>(std::min<uint32_t>(op, UINT16_MAX));
  const OpInfo *const own = context->context.find_intrinsic(wanted);
  const std::string_view name = own != nullptr ? own->name : op_info(wanted).name;
  *length = static_cast<int>(name.size());
  return name.empty() ? "" : name.data();
}

WeftResult weft_shader_info(WeftShader *shader, const WeftInfo **info) {
  return guarded(&shader->owner, info, [&] {
    if (!shader->info)
      fill_info(*shader);
    return &*shader->info;
  });
}

WeftResult weft_shader_analyze(WeftShader *shader, uint32_t *value_count) {
  return guarded(&shader->owner, [&] {
    const Shader &ir = shader->ir;
    if (!shader->analyses)
      shader->analyses = WeftShader::Analyses{Numbering(ir), UseLists(ir), Divergence(ir)};
    if (value_count != nullptr)
      *value_count = shader->analyses->numbers.size();
  });
}

uint32_t weft_number(const WeftShader *shader, WeftValue value) {
  return shader->analyses ? shader->analyses->numbers[{value}].value_or(WEFT_NO_NUMBER)
                          : WEFT_NO_NUMBER;
}

bool weft_is_divergent(const WeftShader *shader, WeftValue value) {
  return !shader->analyses || shader->analyses->divergence.is_divergent({value});
}

WeftValue weft_user(const WeftShader *shader, WeftValue value, uint32_t index, uint32_t *operand) {
  const std::span users =
      shader->analyses ? shader->analyses->uses.users({value}) : std::span<const User>();
  if (index >= users.size())
    return 0;
  give(users[index].operand, operand);
  return users[index].instruction.id;
}
