// Finds which lowered forms a shader has, runs their passes, and clears up after them.
#include "spirv/write/lowered/lowered.h"

#include "analysis/info.h"
#include "spirv/write/lowered/slot_map.h"
#include "support/fail.h"

#include <weft/effects.h>
#include <weft/fold.h>
#include <weft/resources.h>

namespace weft::spirv::write {

namespace {

struct Forms {
  bool masks = false;
  bool slots = false;
  bool addresses = false;
  bool push_constants = false;
  bool interface = false;

  explicit Forms(const Shader &shader) {
    for (const Value v : shader.walk()) {
      const Op op = shader.op(v);
      masks |= is_mask_op(op);
      addresses |= is_addressed(op) || op == Op::buffer_at;
      push_constants |= op == Op::load_at && shader.get(v, attr::storage) == Storage::push_constant;
      interface |= is_in(op, OpFamily::io);
      slots |=
          op == Op::load_descriptor || (is_image_op(op) && image_form(op) == ImageForm::index) ||
          (is_texture_op(op) &&
           shader.get(v, attr::sources).has_any({Source::texture_index, Source::sampler_index}));
    }
  }
};

// Bounds checks and array lengths saturate, which SPIR-V can do only with a vendor's extension.
void expand_saturation(Shader &shader) {
  Builder b(shader);
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    if (op != Op::uadd_sat && op != Op::usub_sat)
      continue;
    b.before(v);
    const Type type = shader.type(v);
    const Value x = shader.operand(v, 0);
    const Value y = shader.operand(v, 1);
    const Value room = op == Op::uadd_sat ? b.emit(Op::inot, type, {x}) : x;
    const Value step = b.emit(Op::umin, type, {y, room});
    shader.replace(v, b.emit(op == Op::uadd_sat ? Op::iadd : Op::isub, type, {x, step}));
  }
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
    if (is_replaced && (used[variable.value] || variable.initializer))
      unsupported(name_of(storage), " memory is reached both through a variable and without one");
    return is_replaced || (!used[variable.value] && is_resource(shader, variable));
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
  return attrs;
}

Operands data_of(const Shader &shader, Value access) {
  return shader.operands(access).from(takes_buffer_slot(shader.op(access)) ? 2 : 1);
}

Type accessed_type(const Shader &shader, Value access) {
  return shader.type(shader.type(access) ? access : data_of(shader, access)[0]);
}

bool loads_whole_row(const Shader &shader, Value access) {
  const Type type = shader.type(access);
  return is_load(shader.op(access)) && type.width() == 32 && type.components() == 4 &&
         shader.constant_bits(shader.operand(access, shader.operands(access).size() - 1))
                     .value_or(1) %
                 16 ==
             0;
}

void model_lowered_forms(Shader &shader, const WriteOptions &options) {
  const Forms forms(shader);
  if (!forms.masks && !forms.slots && !forms.addresses && !forms.interface)
    return;
  const uint32_t old_bound = shader.value_bound();
  const ShaderInfo info = gather_lowered_info(shader);
  model_masks(shader);
  expand_saturation(shader);
  SlotMap slots(shader, info, options.layout);
  model_descriptor_slots(shader, slots);
  model_buffers(shader, slots);
  slots.declare_access();
  model_offset_memory(shader, info);
  if (forms.interface) {
    model_varyings(shader, info);
    model_builtins(shader, info);
  }
  remove_leftover_code(shader);
  remove_leftover_variables(shader, forms, old_bound);
  if (shader.first() != shader.entry_point()) // these two change no function's signature
    return;
  split_address_arithmetic(shader);
  widen_narrow_values(shader, options.has_float16);
}

} // namespace weft::spirv::write
