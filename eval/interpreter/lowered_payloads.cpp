// Runs accesses at an offset into a payload, on the scalars of the variable that declares it.
//
// So an instruction that takes the variable, such as `trace_ray`, sees what was stored, and two
// shaders' payloads compare scalar by scalar whether or not they are lowered.
#include "eval/interpreter/machine.h"

#include <weft/type_layout.h>

namespace weft::eval {

namespace {

struct PayloadScalar {
  Pointer pointer;
  Type type;
};

// The scalar that starts `offset` bytes into a variable.
std::optional<PayloadScalar> scalar_in(Machine &m, const Sizes &sizes, Value variable,
                                       uint64_t offset) {
  Pointer pointer = Pointer::from(m.program.global(variable));
  Type type = m.shader.pointee(m.shader.type(variable));
  while (!type.is_scalar()) {
    if (offset >= sizes.natural_size(type) || m.shader.child_count(type) == 0)
      return std::nullopt;
    uint32_t index = 0;
    if (type.is(Kind::struct_)) {
      m.charge_budget(m.shader.child_count(type) / 16);
      while (index + 1 < m.shader.child_count(type) &&
             sizes.natural_offset(type, index + 1) <= offset)
        ++index;
      offset -= sizes.natural_offset(type, index);
    } else {
      const uint64_t stride = sizes.natural_size(m.shader.child_type(type, 0));
      index = static_cast<uint32_t>(offset / stride);
      offset %= stride;
    }
    pointer.offset += m.program.scalar_offset(type, index);
    type = m.shader.child_type(type, index);
  }
  return offset == 0 ? std::optional(PayloadScalar{pointer, type}) : std::nullopt;
}

std::optional<PayloadScalar> find_scalar(Machine &m, uint64_t offset, Type moved) {
  const Sizes &sizes = m.sizes ? *m.sizes : m.sizes.emplace(m.shader);
  m.charge_budget(m.shader.variables().size() / 16);
  for (const Variable &variable : m.shader.variables()) {
    if (m.shader.type(variable.value).storage() != m.attrs().get(attr::storage))
      continue;
    const std::optional<PayloadScalar> found =
        scalar_in(m, sizes, variable.value, offset - variable.decorations.get(Decoration::offset));
    if (found && component_bytes(found->type) == component_bytes(moved))
      return found;
  }
  return std::nullopt;
}

} // namespace

void run_payload_access(Machine &m, Lane &lane) {
  const BoundedValue offset = m.operand(lane, 0)[0];
  const bool writes = m.shader.is(m.current, Trait::writes);
  const Type type = m.operand_count() > 1 ? m.operand_type(1) : m.type();
  const std::span<BoundedValue> result = m.result(lane);
  std::ranges::fill(result, BoundedValue{});
  for (uint32_t i = 0; i < type.components(); ++i) {
    std::optional<PayloadScalar> scalar =
        find_scalar(m, offset.bits + uint64_t{i} * component_bytes(type), type);
    if (!scalar) {
      if (writes)
        m.note_stray_store(lane);
      return m.report(lane, Hazard::out_of_bounds, "no scalar of a payload starts there");
    }
    scalar->pointer.error = offset.error;
    BoundedValue value;
    if (m.op() != Op::store_at)
      load(m, lane, scalar->pointer, scalar->type, {&value, 1});
    if (m.type())
      result[i] = value;
    if (!writes)
      continue;
    value = m.op() == Op::store_at ? m.operand(lane, 1)[i] : atomic_update(m, lane, type, value, 1);
    if (scalar->type.is_bool())
      value.bits = value.bits != 0 ? 1 : 0;
    store(m, lane, scalar->pointer, scalar->type, {&value, 1});
  }
}

} // namespace weft::eval
