// Inputs and outputs that are named by location or built-in, and not through their variables.
#include "eval/interpreter/machine.h"

#include <weft/locations.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

namespace weft::eval {

namespace {

// The innermost array of a built-in's variable, or the columns of its matrix.
struct Shape {
  uint32_t elements = 0;
  uint32_t components = 1; // of each
};

Shape shape_of(Machine &m, BuiltIn builtin, Storage storage) {
  Shape shape;
  const auto measure = [&](const Decorations &decorations, Type type) {
    if (decorations.builtin() != builtin)
      return;
    for (; type.is(Kind::array) || type.is(Kind::matrix); type = m.shader.child_type(type, 0))
      shape.elements = m.shader.child_count(type);
    shape.components = type.is_plain() ? type.components() : 1;
  };
  m.charge_budget(m.shader.variables().size() / 16);
  for (const Variable &variable : m.shader.variables()) {
    if (m.shader.type(variable.value).storage() != storage)
      continue;
    const Type type = m.shader.pointee(m.shader.type(variable.value));
    measure(variable.decorations, type);
    if (const Type block = elements_of(m.shader, type).type; block.is(Kind::struct_)) {
      for (const Member &member : m.shader.members(block))
        measure(member.decorations, member.type);
    }
  }
  return shape;
}

// Returns nothing if the offset is out of bounds.
std::optional<IoSlot> first_slot(Machine &m, Storage storage, uint32_t offset) {
  const Attrs attrs = m.attrs();
  IoSlot slot{.component = attrs.get(attr::first_component)};
  if (has_location(m.op())) {
    slot.location = attrs.get(attr::location) + offset;
    slot.second_source = attrs.get(attr::second_source);
    return offset < attrs.get(attr::locations) ? std::optional(slot) : std::nullopt;
  }
  slot.builtin = attrs.get(attr::builtin);
  if (offset == 0 && !attrs.get(attr::with_cull))
    return slot;
  Shape shape = shape_of(m, *slot.builtin, storage);
  if (attrs.get(attr::with_cull) && offset >= shape.elements) {
    offset -= shape.elements;
    slot.builtin = BuiltIn::cull_distance;
    shape = shape_of(m, BuiltIn::cull_distance, storage);
  }
  slot.component += offset * shape.components;
  return offset < shape.elements ? std::optional(slot) : std::nullopt;
}

BoundedValue as_f32(Type type, BoundedValue value) {
  return {float_bits(types::f32, float_value(type, value.bits)), value.error};
}

} // namespace

void run_lowered_io(Machine &m, Lane &lane) {
  const Op op = m.op();
  const bool stores = op == Op::store_output || op == Op::store_builtin_output;
  const bool interpolates = op == Op::interpolate_input || op == Op::interpolate_system_value;
  const Storage storage = stores || op == Op::load_output || op == Op::load_builtin_output
                              ? Storage::output
                              : Storage::input;
  const Interpolation at = interpolates ? m.attrs().get(attr::at) : Interpolation::vertex;
  const uint32_t first = stores ? 1 : 0;
  const BoundedValue offset = m.operand(lane, first)[0];
  const std::span<const BoundedValue> where =
      m.operand_count() > first + 1 ? m.operand(lane, first + 1) : std::span<const BoundedValue>();
  const BoundedValue vertex = at == Interpolation::vertex && !where.empty() ? where[0] : exact(0);
  const float error = std::max(offset.error, vertex.error);

  const std::span<BoundedValue> result = m.result(lane);
  std::ranges::fill(result, BoundedValue{});
  if (stores ? !m.check_use(lane, error, "it stores to an undefined place") : error == undefined)
    return;
  std::optional<IoSlot> slot = first_slot(m, storage, static_cast<uint32_t>(offset.bits));
  if (!slot && stores)
    m.note_stray_store(lane);
  if (!slot)
    return m.report(lane, Hazard::out_of_bounds, "an index is outside its array");
  slot->vertex = static_cast<uint32_t>(vertex.bits);

  const Type type = stores ? m.operand_type(0) : m.type();
  const Type scalar = type.component();
  for (uint32_t i = 0; i < type.components(); ++i, slot = slot->after(type)) {
    const IoScalar io{*slot, scalar, m.attrs().get(attr::qualifiers)};
    if (m.observer != nullptr)
      m.observer->on_interface(m, lane, storage, io);
    if (stores) {
      write_io(m, lane, *slot, scalar, m.operand(lane, 0)[i]);
      continue;
    }
    if (at == Interpolation::centroid || (at == Interpolation::sample && !where.empty())) {
      result[i] = interpolate_input(
          m, lane, io, at == Interpolation::sample ? std::optional(where[0]) : std::nullopt);
      result[i].error = std::max(result[i].error, error);
      continue;
    }
    const bool is_moved =
        at == Interpolation::offset && where.size() == 2 && m.operand_type(1).is_float();
    result[i] = is_moved
                    ? interpolate_input(m, lane, *slot, scalar, as_f32(m.operand_type(1), where[0]),
                                        as_f32(m.operand_type(1), where[1]))
                    : read_io(m, lane, storage, *slot, scalar);
    if (op == Op::load_system_value && m.attrs().get(attr::from_zero)) {
      const IoSlot base = {.builtin = base_of(*slot->builtin), .component = slot->component};
      result[i] = compute(m, Op::isub, scalar, result[i], read_io(m, lane, storage, base, scalar));
    }
    result[i].error = std::max(result[i].error, error);
  }
}

} // namespace weft::eval
