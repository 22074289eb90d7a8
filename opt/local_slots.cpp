// Escape analysis for locals, in one forward walk that follows each pointer to its first slot.
//
// A dynamic index makes its array escape. Any use of a pointer other than a load, a store or a
// deref makes its whole variable escape. The rest of a structure can still be promoted.
#include "opt/local_slots.h"

#include "opt/prefetch.h"

#include <weft/builder.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft::opt {

LocalSlots::LocalSlots(Shader &shader)
    : shader_(shader), slots_(shader.context()), events_(shader.context()),
      derefs_(shader.context()), dynamic_derefs_(shader.context()), first_slots_(shader),
      escaping_(shader.context()), member_offsets_(shader.context()) {
  number_variables();
  scan();
  if (!escaping_.empty())
    mark_escaping_slots();
}

// The slots grow in step with the shader: a variable that would take more stays in memory.
void LocalSlots::number_variables() {
  const uint32_t most = 4096 + shader_.value_bound();
  uint32_t next = 1;
  for (const Variable &variable : shader_.variables()) {
    const Type pointer = shader_.type(variable.value);
    if (!is_local(pointer))
      continue;
    const uint32_t count = shader_.leaf_count(shader_.pointee(pointer));
    if (count == 0 || count > most - next || variable.decorations.has(Qualifier::volatile_))
      continue;
    first_slots_[variable.value] = next;
    next += count;
  }
  slots_.resize_zeroed(next);
}

void LocalSlots::scan() {
  // What another function touches stays in memory.
  const Value entry = shader_.entry_point();
  for (const Value v : shader_.walk(shader_.first(), entry))
    escape_operands(v, 0);

  events_.reserve(shader_.value_bound());
  for (Value v = shader_.next(entry); v != shader_.last(); v = shader_.next(v)) {
    prefetch(shader_, v, 64);
    const Op op = shader_.op(v);
    if (shader_.is(v, Trait::alu) && shader_.type(v).is_plain())
      continue;
    if (op == Op::load || op == Op::store) {
      visit_access(v);
    } else if (selects_part(op)) {
      visit_deref(v);
    } else if (is_in(op, OpFamily::construct, OpFamily::label, OpFamily::jump)) {
      escape_operands(v, shader_.first_argument(v));
      events_.push_back({v, 0, Event::structure});
      depth_ += (is_construct(op) ? 1 : 0) - (op == Op::end ? 1 : 0);
    } else {
      escape_operands(v, 0);
    }
  }
}

uint32_t LocalSlots::slots_before(Type whole, uint32_t index) {
  if (!whole.is(Kind::struct_))
    return index * shader_.leaf_count(shader_.child_type(whole, 0));
  if (member_offsets_.empty()) {
    for (uint32_t row = 0; row < shader_.type_table().size(); ++row) {
      if (shader_.type_table()[row].kind != Kind::struct_)
        continue;
      member_offsets_.resize(shader_.type_table()[row].first_member);
      uint32_t before = 0;
      for (const Member &member : shader_.members(Type::make(Kind::struct_, row)))
        member_offsets_.push_back(std::exchange(before, before + shader_.leaf_count(member.type)));
    }
  }
  return member_offsets_[shader_.info(whole).first_member + index];
}

void LocalSlots::visit_deref(Value v) {
  if (!is_local(shader_.type(v)))
    return;
  const Value parent = shader_.operand(v, 0);
  const uint32_t first = first_slots_[parent];
  if (first == 0)
    return;
  derefs_.push_back(v);
  const Type whole = shader_.pointee(shader_.type(parent));
  if (whole.is_vector()) {
    first_slots_[v] = first;
    return;
  }
  const std::optional<uint64_t> index = shader_.op(v) == Op::deref_member
                                            ? shader_.get(v, attr::index)
                                            : shader_.constant_bits(shader_.operand(v, 1));
  if (!index)
    dynamic_derefs_.push_back(v);
  if (!index || *index >= shader_.child_count(whole))
    escape(parent);
  else if (shader_.leaf_count(shader_.pointee(shader_.type(v))) != 0)
    first_slots_[v] = first + slots_before(whole, static_cast<uint32_t>(*index));
  else // an empty structure has no slot, and its accesses stay
    leaves_some_ = true;
}

void LocalSlots::visit_access(Value v) {
  const bool is_store = shader_.op(v) == Op::store;
  if (is_store && is_local(shader_.type(shader_.operand(v, 1))))
    escape(deref_root(shader_, shader_.operand(v, 1)));
  Value pointer = shader_.operand(v, 0);
  const uint32_t slot = first_slots_[pointer];
  if (slot == 0)
    return;
  Event::Kind kind = is_store ? Event::store : Event::load;
  if (shader_.op(pointer) == Op::deref_element &&
      shader_.pointee(shader_.type(shader_.operand(pointer, 0))).is_vector()) {
    pointer = shader_.operand(pointer, 0);
    kind = is_store ? Event::store_component : Event::load_component;
  }
  const Type type = shader_.pointee(shader_.type(pointer));
  if (type.is_aggregate() || shader_.get(v, attr::access).has(Access::volatile_))
    return escape(pointer);
  slots_[slot].type = type;
  slots_[slot].variable = deref_root(shader_, pointer);
  events_.push_back({v, slot, kind});
  has_nested_stores_ |= is_store && depth_ != 0;
}

// A function has the type of its result, which may be a pointer.
void LocalSlots::escape_operands(Value v, uint32_t first) {
  for (uint32_t i = first; i < shader_[v].operand_count; ++i) {
    const Value operand = shader_.operand(v, i);
    if (is_local(shader_.type(operand)) && !shader_.is(operand, Trait::opens)) [[unlikely]]
      escape(deref_root(shader_, operand));
  }
}

void LocalSlots::escape(Value pointer) {
  const uint32_t first = first_slots_[pointer];
  if (first == 0)
    return;
  escaping_.push_back({first, first + shader_.leaf_count(shader_.pointee(shader_.type(pointer)))});
  leaves_some_ = true;
}

// A large array may escape many times, so the ranges are sorted and each slot is marked once.
void LocalSlots::keep_in_memory(std::span<const uint32_t> slots) {
  for (const uint32_t slot : slots)
    escaping_.push_back({slot, slot + 1});
  leaves_some_ = true;
  mark_escaping_slots();
}

void LocalSlots::mark_escaping_slots() {
  std::ranges::sort(escaping_, {}, &SlotRange::first);
  uint32_t slot = 0;
  for (const SlotRange &range : escaping_) {
    for (slot = std::max(slot, range.first); slot < range.end; ++slot)
      slots_[slot].escapes = true;
  }
  const auto stays = [&](const Event &event) { return slots_[event.slot].escapes; };
  events_.truncate(events_.size() - std::ranges::remove_if(events_, stays).size());
  has_nested_stores_ &= std::ranges::any_of(events_, &Event::slot);
}

Value LocalSlots::initial_value(uint32_t slot) {
  const Value variable = slots_[slot].variable;
  Value constant = shader_.variable(variable).initializer;
  if (!constant)
    return shader_.undef(slots_[slot].type);
  for (uint32_t leaf = slot - first_slots_[variable]; shader_.type(constant).is_aggregate();) {
    const Type whole = shader_.type(constant);
    uint32_t index = 0; // the last child that starts at or before the leaf
    for (uint32_t step = std::bit_floor(shader_.child_count(whole)); step != 0; step /= 2) {
      if (index + step < shader_.child_count(whole) && slots_before(whole, index + step) <= leaf)
        index += step;
    }
    leaf -= slots_before(whole, index);
    constant = Builder(shader_).extract(constant, index);
  }
  return constant;
}

} // namespace weft::opt
