// Lets C read a shader's modes, instructions and constants.
#include "vulkan/api/shader_object.h"
#include "vulkan/stage.h"

#include <weft/texture.h>

using namespace weft;
using namespace weft::vulkan;

namespace {

bool give(std::optional<uint32_t> found, uint32_t *number) {
  if (found && number != nullptr)
    *number = *found;
  return found.has_value();
}

// A removed instruction still leads to the neighbours that it had, which may be gone too.
WeftValue step(const Shader &shader, Value from, Value Instruction::*link) {
  Value v = shader[from].*link;
  while (v && shader.op(v) == Op::none)
    v = shader[v].*link;
  return v.id;
}

const char *give_text(std::string_view text, int *length) {
  *length = static_cast<int>(text.size());
  return text.empty() ? "" : text.data();
}

} // namespace

VkShaderStageFlagBits weft_shader_stage(const WeftShader *shader) {
  return flag_of(shader->ir.stage());
}

const char *weft_entry_name(const WeftShader *shader) { return shader->ir.entry_name().data(); }

uint32_t weft_value_bound(const WeftShader *shader) { return shader->ir.value_bound(); }

WeftValue weft_next(const WeftShader *shader, WeftValue value) {
  return step(shader->ir, {value}, &Instruction::next);
}

WeftValue weft_previous(const WeftShader *shader, WeftValue value) {
  return step(shader->ir, {value}, &Instruction::previous);
}

WeftInstruction weft_instruction(const WeftShader *shader, WeftValue value) {
  const Shader &ir = shader->ir;
  const Value v{value};
  const Op op = ir.op(v);
  const uint32_t count = ir.operands(v).size();
  const bool has_arguments = ir.is(v, Trait::jump) || op == Op::loop || op == Op::case_;
  return {static_cast<WeftOp>(op), ir.info(op).traits.bits, summarize_type(ir, ir.type(v)), count,
          has_arguments ? ir.first_argument(v) : count};
}

WeftValue weft_operand(const WeftShader *shader, WeftValue value, uint32_t index) {
  const Operands operands = shader->ir.operands({value});
  return index < operands.size() ? operands[index].id : 0;
}

WeftValue weft_texture_source(const WeftShader *shader, WeftValue value, WeftSource source) {
  const Shader &ir = shader->ir;
  const Value v{value};
  if (!ir.is(v, Trait::texture) || source >= count_of<Source>)
    return 0;
  // The two counts differ only after an edit that has failed.
  if (std::popcount(ir.get(v, attr::sources).bits) != ir[v].operand_count)
    return 0;
  return find_source(ir, v, static_cast<Source>(source)).id;
}

uint64_t weft_attribute(const WeftShader *shader, WeftValue value, WeftAttribute attribute) {
  const std::span numbers = shader->ir.info(shader->ir.op({value})).attributes();
  if (std::ranges::count(numbers, attribute) == 0)
    return 0;
  return shader->ir.get({value}, all_attributes()[attribute].field);
}

uint64_t weft_attributes(const WeftShader *shader, WeftValue value) {
  return shader->ir.attrs({value}).bits;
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

bool weft_is_undefined(const WeftShader *shader, WeftValue value, uint32_t component) {
  const Shader &ir = shader->ir;
  const bool has_parts = ir.op({value}) == Op::composite;
  return ir.op({has_parts ? weft_operand(shader, value, component) : value}) == Op::undef;
}

const char *weft_string(const WeftShader *shader, WeftValue value) {
  return shader->ir.op({value}) == Op::string ? shader->ir.string_text({value}).data() : "";
}

const char *weft_name(const WeftShader *shader, WeftValue value) {
  return shader->ir.text(shader->ir.name({value})).data();
}

uint32_t weft_source_line(const WeftShader *shader, WeftValue value, const char **file) {
  const SourceLine line = shader->ir.line({value});
  if (file != nullptr)
    *file = shader->ir.text(line.file).data();
  return line.line;
}

WeftValue weft_destination(const WeftShader *shader, WeftValue value) {
  const Shader &ir = shader->ir;
  const Value v{value};
  if (ir.is(v, Trait::jump))
    return ir.operands(v).empty() ? 0 : ir.target_of(v).id;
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

bool weft_mode_at(const WeftShader *shader, uint32_t index, WeftMode *mode, uint32_t *number) {
  const std::span<const ModeValue> modes = shader->ir.modes();
  if (index >= modes.size())
    return false;
  *mode = static_cast<WeftMode>(modes[index].mode);
  return give(modes[index].value, number);
}

const char *weft_op_name(const WeftContext *context, WeftOp op, int *length) {
  const OpInfo *const own = context->context.find_intrinsic(op_of(op));
  return give_text(own != nullptr ? own->name : op_info(op_of(op)).name, length);
}

const char *weft_choice_name(WeftAttribute attribute, uint64_t value, int *length) {
  const std::span<const AttributeInfo> all = all_attributes();
  const bool is_choice = attribute < all.size() && value <= UINT32_MAX &&
                         all[attribute].form == AttributeInfo::Form::choice;
  return give_text(is_choice ? all[attribute].values[static_cast<uint32_t>(value)] : "", length);
}
