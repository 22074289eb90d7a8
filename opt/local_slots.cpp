// Finds out which parts of the locals can become SSA values, and where each is stored and needed.
//
// A dynamic index keeps its array in memory, and any use of a pointer other than a load, a store or
// a deref keeps its variable there. The rest of a structure is still promoted.
#include "opt/local_slots.h"

#include "opt/operands.h"
#include "support/fail.h"

#include <weft/builder.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft::opt {

LocalSlots::LocalSlots(Shader &shader)
    : slots(shader.context()), events(shader.context()), constructs(shader.context()),
      lists(shader.context()), derefs(shader.context()), shader_(shader), places_(shader),
      open_(shader.context()), region_is_open_(shader.context()), member_leaves_(shader.context()) {
  number_variables();
  scan();
  if (left_some)
    spread_pins();
  if (constructs.size() > 1)
    list_stored_slots();
}

// The slots grow in step with the shader: a variable that would take more stays in memory.
void LocalSlots::number_variables() {
  const uint32_t most = 4096 + shader_.value_bound();
  uint32_t count = 1;
  for (const Variable &variable : shader_.variables()) {
    const Type pointer = shader_.type(variable.value);
    if (!is_local(pointer))
      continue;
    const uint32_t leaves = shader_.leaf_count(shader_.pointee(pointer));
    if (leaves == 0 || leaves > most - count || variable.decorations.has(Qualifier::volatile_))
      continue;
    places_[variable.value] = count;
    count += leaves;
    slots.resize_zeroed(count);
    for (Slot *slot = slots.end() - leaves; slot != slots.end(); ++slot)
      slot->variable = variable.value;
  }
}

uint32_t LocalSlots::open_region() {
  region_is_open_.push_back(true);
  return region_is_open_.size() - 1;
}

void LocalSlots::scan() {
  const Value entry = shader_.entry_point();
  for (const Value v : shader_.walk(shader_.first(), entry))
    pin_operands(v, 0);

  events.reserve(shader_.value_bound());
  constructs.push_back({});
  open_.push_back({0, open_region(), 0, 0});
  for (Value v = shader_.next(entry); v != shader_.last(); v = shader_.next(v)) {
    look_ahead(shader_, v, 64);
    const Op op = shader_.op(v);
    if (shader_.is(v, Trait::alu) && shader_.type(v).is_plain())
      continue;
    if (op == Op::load || op == Op::store)
      visit_access(v);
    else if (selects_part(op))
      visit_deref(v);
    else if (is_construct(op) || is_label(op) || is_jump(op))
      visit_structure(v);
    else
      pin_operands(v, 0);
  }
}

uint32_t LocalSlots::first_leaf(Type whole, uint32_t index) {
  if (!whole.is(Kind::struct_))
    return index * shader_.leaf_count(shader_.child_type(whole, 0));
  if (member_leaves_.empty()) {
    for (uint32_t row = 0; row < shader_.type_table().size(); ++row) {
      if (shader_.type_table()[row].kind != Kind::struct_)
        continue;
      member_leaves_.resize(shader_.type_table()[row].first_member);
      uint32_t before = 0;
      for (const Member &member : shader_.members(Type::make(Kind::struct_, row)))
        member_leaves_.push_back(std::exchange(before, before + shader_.leaf_count(member.type)));
    }
  }
  return member_leaves_[shader_.info(whole).first_member + index];
}

void LocalSlots::visit_deref(Value v) {
  if (!is_local(shader_.type(v)))
    return;
  const Value parent = shader_.operand(v, 0);
  const uint32_t first = places_[parent];
  if (first == 0)
    return;
  derefs.push_back(v);
  const Type whole = shader_.pointee(shader_.type(parent));
  if (whole.is_vector()) {
    places_[v] = first | component_flag;
    return;
  }
  const std::optional<uint64_t> index = shader_.op(v) == Op::deref_member
                                            ? shader_.get(v, attr::index)
                                            : shader_.constant_bits(shader_.operand(v, 1));
  if (!index || *index >= shader_.child_count(whole))
    pin(parent);
  else if (shader_.leaf_count(shader_.pointee(shader_.type(v))) != 0)
    places_[v] = first + first_leaf(whole, static_cast<uint32_t>(*index));
  else
    left_some = true;
}

void LocalSlots::visit_access(Value v) {
  const bool is_store = shader_.op(v) == Op::store;
  if (is_store)
    pin_operands(v, 1);
  const Value pointer = shader_.operand(v, 0);
  const uint32_t place = places_[pointer];
  if (place == 0)
    return;
  const bool partial = (place & component_flag) != 0;
  const Type type = shader_.pointee(shader_.type(partial ? shader_.operand(pointer, 0) : pointer));
  if (type.is_aggregate() || shader_.get(v, attr::access).has(Access::volatile_))
    return pin(pointer);

  events.push_back({v, place & ~component_flag});
  const uint32_t now = events.size();
  const Open &around = open_.back();
  Slot &slot = slots[place & ~component_flag];
  slot.type = type;
  if (is_store && !partial) {
    if (!slot.accessed) {
      slot.first_store = now;
      slot.home = around.region;
    }
  } else {
    if (!region_is_open_[slot.home])
      slot.first_store = 0;
    slot.last_load = now;
    if (constructs[around.inner_loop].start > slot.first_store)
      slot.reloading = around.outer_loop;
  }
  slot.accessed = true;
}

void LocalSlots::visit_structure(Value v) {
  const Op op = shader_.op(v);
  pin_operands(v, shader_.first_argument(v));
  const Open around = open_.back();
  const uint32_t index =
      is_construct(op) ? constructs.size()
      : is_label(op)   ? around.construct
                       : places_[op == Op::fallthrough ? shader_.construct_of(shader_.operand(v, 0))
                                                       : shader_.operand(v, 0)];
  events.push_back({v, index});
  if (is_construct(op)) {
    const bool is_loop = op == Op::loop;
    places_[v] = index;
    constructs.push_back({events.size(), 0, is_loop, 0, 0, 0});
    open_.push_back({index, open_region(), is_loop ? index : around.inner_loop,
                     is_loop && around.outer_loop == 0 ? index : around.outer_loop});
  } else if (is_label(op)) {
    region_is_open_[around.region] = false;
    constructs[index].end = events.size();
    if (op == Op::end)
      open_.pop_back();
    else
      open_.back().region = open_region();
  } else if (op == Op::fallthrough) {
    constructs[index].carries = true;
  }
}

void LocalSlots::pin_operands(Value v, uint32_t first) {
  for (uint32_t i = first; i < shader_[v].operand_count; ++i) {
    const Value operand = shader_.operand(v, i);
    if (is_local(shader_.type(operand)) && !shader_.is(operand, Trait::opens)) [[unlikely]]
      pin(deref_root(shader_, operand));
  }
}

void LocalSlots::pin(Value pointer) {
  const uint32_t first = places_[pointer] & ~component_flag;
  if (first == 0)
    return;
  const uint32_t end = first + shader_.leaf_count(shader_.pointee(shader_.type(pointer)));
  slots[first].pinned_until = std::max(slots[first].pinned_until, end);
  left_some = true;
}

void LocalSlots::spread_pins() {
  uint32_t until = 0;
  for (uint32_t i = 0; i < slots.size(); ++i) {
    until = std::max(until, slots[i].pinned_until);
    slots[i].pinned = i < until;
  }
}

// From the inside out: a construct hands on to its parent only the slots that outlive it.
void LocalSlots::list_stored_slots() {
  for (Slot &slot : slots)
    slot.last_load = std::max(slot.last_load, constructs[slot.reloading].end);
  Vec<uint32_t> stored(shader_.context());
  for (const Event &event : events) {
    const Op op = shader_.op(event.instruction);
    if (op == Op::store && !slots[event.subject].pinned)
      stored.push_back(event.subject);
    else if (is_construct(op))
      constructs[event.subject].first = stored.size();
    else if (op == Op::end)
      list_slots_of(event.subject, stored, constructs[event.subject].first);
  }
}

void LocalSlots::list_slots_of(uint32_t index, Vec<uint32_t> &stored, uint32_t first) {
  ConstructSlots &construct = constructs[index];
  const auto take_loaded_after = [&](uint32_t time) {
    for (const uint32_t number : stored.from(first)) {
      Slot &slot = slots[number];
      if (slot.stamp != index && slot.first_store < construct.start && slot.last_load > time) {
        slot.stamp = index;
        lists.push_back(number);
      }
    }
    return lists.size();
  };
  construct.first = lists.size();
  construct.results_end = take_loaded_after(construct.end);
  construct.carried_end = construct.carries ? take_loaded_after(construct.start) : lists.size();
  // Each of these becomes at least one param.
  if (const uint32_t limit = shader_.context().limits.instructions; lists.size() > limit)
    over_limit(limit, "instructions", "instructions");
  stored.truncate(first);
  stored.append(lists.from(construct.first).first(construct.results_end - construct.first));
}

Value LocalSlots::initial_value(uint32_t slot) {
  const Value variable = slots[slot].variable;
  Value constant = shader_.variable(variable).initializer;
  if (!constant)
    return shader_.undef(slots[slot].type);
  for (uint32_t leaf = slot - places_[variable]; shader_.type(constant).is_aggregate();) {
    const Type whole = shader_.type(constant);
    uint32_t index = 0; // the last child that starts at or before the leaf
    for (uint32_t step = std::bit_floor(shader_.child_count(whole)); step != 0; step /= 2) {
      if (index + step < shader_.child_count(whole) && first_leaf(whole, index + step) <= leaf)
        index += step;
    }
    leaf -= first_leaf(whole, index);
    constant = Builder(shader_).extract(constant, index);
  }
  return constant;
}

} // namespace weft::opt
