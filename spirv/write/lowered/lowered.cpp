// Finds which lowered forms a shader has, runs their passes, and clears up after them.
#include "spirv/write/lowered/lowered.h"

#include "analysis/info.h"
#include "spirv/write/lowered/slot_map.h"
#include "support/fail.h"

#include <weft/effects.h>
#include <weft/fold.h>
#include <weft/locations.h>
#include <weft/pointers.h>
#include <weft/resources.h>

namespace weft::spirv::write {

namespace {

struct Forms {
  bool masks = false;
  bool slots = false;
  bool addresses = false;
  bool push_constants = false;
  bool interface = false;
  bool heaps = false;
  bool hardware_ops = false;

  explicit Forms(const Shader &shader) {
    for (const Value v : shader.walk()) {
      const Op op = shader.op(v);
      masks |= is_mask_op(op);
      addresses |= is_addressed(op) || op == Op::buffer_at;
      push_constants |= op == Op::load_at && shader.get(v, attr::storage) == Storage::push_constant;
      heaps |= names_heap_offset(shader, v);
      hardware_ops |= is_hardware_op(shader, v);
      interface |= is_in(op, OpFamily::io);
      slots |=
          op == Op::load_descriptor || (is_image_op(op) && image_form(op) == ImageForm::index) ||
          (is_texture_op(op) &&
           shader.get(v, attr::sources).has_any({Source::texture_index, Source::sampler_index}));
    }
  }
};

Vec<Type> push_constant_types(const Shader &shader) {
  Vec<Type> types(shader.context());
  for (const Value v : shader.walk()) {
    if (shader.op(v) == Op::load_at && shader.get(v, attr::storage) == Storage::push_constant)
      types.push_back(shader.type(v));
  }
  return types;
}

// Takes components straight from the vectors that the passes built, and removes what is then
// unused.
void remove_leftover_code(Shader &shader) {
  for (const Value v : shader.walk()) {
    if (shader.op(v) == Op::extract && shader.op(shader.operand(v, 0)) == Op::construct)
      shader.replace(v, shader.operand(shader.operand(v, 0), shader.get(v, attr::index)));
  }
  ValueMap<bool> used(shader);
  for (Value v = shader.last(); v; v = shader.previous(v)) {
    if (!used[v] && !shader.is(v, Trait::structure) && can_remove(shader, v)) {
      shader.remove(v);
      continue;
    }
    for (const Value operand : shader.operands(v))
      used[operand] = true;
  }
}

// Those below `old_bound` that the passes have declared anew.
void remove_leftover_variables(Shader &shader, const Forms &forms, uint32_t old_bound) {
  ValueMap<bool> used(shader);
  for (const Value v : shader.walk()) {
    for (const Value operand : shader.operands(v))
      used[operand] = true;
  }
  shader.remove_variables([&](const Variable &variable) {
    if (variable.value.id >= old_bound)
      return false;
    const Storage storage = shader.type(variable.value).storage();
    const bool is_replaced =
        (forms.interface && (storage == Storage::input || storage == Storage::output)) ||
        (forms.push_constants && storage == Storage::push_constant);
    // A loose uniform's initializer is for the driver to upload, and no part of the code.
    const bool is_set = variable.initializer && storage != Storage::push_constant;
    if (is_replaced && (used[variable.value] || is_set))
      unsupported(name_of(storage), " memory is reached both through a variable and without one");
    const bool only_declares =
        is_resource(shader, variable) || storage == Storage::constant ||
        storage == Storage::shader_record ||
        (payloads.has(storage) && variable.decorations.has(Decoration::offset));
    return is_replaced || (!used[variable.value] && only_declares);
  });
}

} // namespace

Value with_u32(Builder &b, Op op, Value v, uint32_t number) {
  const Shader &shader = b.shader();
  if (shader.op(v) == Op::constant)
    v = b.u32(static_cast<uint32_t>(shader.attrs(v).bits));
  v = b.bitcast(v, types::u32);
  if (number == 0 && (op == Op::iadd || op == Op::isub || op == Op::shl || op == Op::ushr))
    return v;
  return Folder(b.shader()).folded(b.alu(op, {v, b.u32(number)}));
}

Attrs pointer_access_attrs(const Shader &shader, Value access) {
  Attrs attrs = shader.attrs(access);
  attrs.set(attr::storage, Storage::none);
  attrs.set(attr::may_overrun, false);
  attrs.set(attr::in_heap, false);
  return attrs;
}

Operands data_of(const Shader &shader, Value access) {
  return shader.operands(access).from(takes_buffer_slot(shader.op(access)) ? 2 : 1);
}

bool loads_whole_row(const Shader &shader, Value access) {
  const Type type = shader.type(access);
  if (!is_load(shader.op(access)) || type.width() != 32 || type.components() != 4)
    return false;
  const Value offset = shader.operand(access, shader.operands(access).size() - 1);
  return shader.constant_bits(offset).value_or(1) % 16 == 0;
}

Vec<Type> model_lowered_forms(Shader &shader, const WriteOptions &options) {
  const Forms forms(shader);
  Vec<Type> push_constants =
      forms.push_constants ? push_constant_types(shader) : Vec<Type>(shader.context());
  if (!forms.masks && !forms.slots && !forms.addresses && !forms.interface && !forms.heaps &&
      !forms.hardware_ops)
    return push_constants;
  for (const Variable &variable : shader.variables()) {
    if (forms.interface && shader.stage() == Stage::geometry &&
        has_qualifier(shader, variable, Qualifier::passthrough))
      unsupported("SPIR-V passes inputs through only as variables, and these have been lowered");
  }
  // A lowered OpenGL shader is written as Vulkan would have it, with its kinds of binding apart.
  if (forms.slots || forms.addresses)
    shader.clear_mode(Mode::opengl_sets);
  const uint32_t old_bound = shader.value_bound();
  const ShaderInfo info = gather_lowered_info(shader);
  model_masks(shader);
  model_hardware_ops(shader);
  if (forms.heaps)
    model_heaps(shader);
  SlotMap slots(shader, info, options.layout);
  model_descriptor_slots(shader, slots);
  model_buffers(shader, slots);
  slots.declare_access();
  model_offset_memory(shader, info);
  if (forms.interface) {
    model_varyings(shader, info);
    model_builtins(shader, info);
  }
  bitcast_halves_as_pairs(shader);
  remove_leftover_code(shader);
  remove_leftover_variables(shader, forms, old_bound);
  if (shader.first() == shader.entry_point()) { // these two change no function's signature
    split_address_arithmetic(shader);
    widen_narrow_values(shader, options.has_float16);
  }
  return push_constants;
}

} // namespace weft::spirv::write
