// Marks the values that come from a poll, and looks for a branch on one that repeats itself.
#include "eval/verify/waiting.h"

#include "support/fail.h"

#include <weft/effects.h>
#include <weft/hash_table.h>

namespace weft::eval {

namespace {

constexpr uint32_t repeats_of_a_wait = 32;

bool is_polled(std::span<const BoundedValue> values) {
  return std::ranges::any_of(values, [](BoundedValue value) { return value.expression != 0; });
}

bool has_polled_operand(const Machine &m, const Lane &lane) {
  for (uint32_t i = 0; i < m.operand_count(); ++i) {
    if (is_polled(m.operand(lane, i)))
      return true;
  }
  return false;
}

} // namespace

bool polls(const Shader &shader, Value v) {
  if (is_atomic(shader.op(v)))
    return shader.type(v).is_plain();
  return shader.is(v, Trait::load) &&
         (is_volatile(shader, v) || shader.get(v, attr::scope) != Scope::none ||
          (access_flags(shader, v).has(Access::coherent) &&
           !memory_read(shader, v).has(Memory::workgroup)));
}

bool WaitWatcher::repeats_itself(const Lane &lane, Value branch) {
  uint64_t state = 0;
  for (const BoundedValue &value : lane.values)
    state = hash_combine(state, value.bits);
  Visits &visits = visits_[{branch.id, lane.position.invocation}];
  const bool is_same = visits.state == state && visits.poll_count != poll_count;
  visits = {state, poll_count, is_same ? visits.repeats + 1 : 0};
  return visits.repeats >= repeats_of_a_wait;
}

void WaitWatcher::on_instruction(Machine &m, Value v) {
  const bool is_poll = polls(m.shader, v);
  if (is_poll) {
    ++poll_count;
    last_poll_ = v;
  }
  bool waits = poll_count >= enough_polls_;
  for (const uint32_t index : m.subgroup->active) {
    Lane &lane = m.subgroup->lanes[index];
    if (m.shader.op(v) == Op::if_) {
      waits |= index == m.subgroup->active.first() && enough_polls_ == UINT64_MAX &&
               is_polled(m.operand(lane, 0)) && repeats_itself(lane, v);
    } else if (is_poll || (m.shader.is(v, Trait::alu) && has_polled_operand(m, lane))) {
      for (BoundedValue &value : m.writable_value(lane, v))
        value.expression = 1;
    }
  }
  if (!waits)
    return;
  waits_at = last_poll_;
  // A load out of bounds gives zero for ever, and the other shader's check may skip it.
  is_doubtful = m.recording.tainted || m.recording.was_robust;
  fuel_used = m.recording.fuel_used;
  fail(ErrorKind::limit, {"it waits"});
}

} // namespace weft::eval
