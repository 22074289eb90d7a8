// Records the outcomes of branches, comparisons and indices, and lists those that are missing.
#include "eval/verify/steering/coverage.h"

#include "eval/interpreter/float_rules.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::eval {

Op comparison_of(const Shader &shader, Value v) {
  const Op op = shader.op(v) == Op::compare_mask ? shader.get(v, attr::operation) : shader.op(v);
  return is_comparison(op) && shader.operands(v).size() == 2 ? op : Op::none;
}

std::optional<uint32_t> critical_operand(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (op == Op::deref_element || is_in(op, OpFamily::division) || op == Op::shl || op == Op::sshr ||
      op == Op::ushr || op == Op::extract_dynamic)
    return 1;
  const bool needs_positive =
      op == Op::sqrt || op == Op::rsqrt || op == Op::log || op == Op::log2 || op == Op::pow;
  return needs_positive ? std::optional(0U) : std::nullopt;
}

Coverage::Coverage(const Shader &source)
    : shader(source), places_(source.value_bound()), outcomes_(source.value_bound()),
      common_outcomes_(source.value_bound()), pending_(source.value_bound()),
      reached_(source.value_bound()), witnesses_(source.value_bound()),
      round_witnesses_(source.value_bound()) {
  survey();
}

void Coverage::survey() {
  struct Open {
    Value construct;
    Value opener;         // of the region that the walk is in
    size_t lowest_target; // the least depth that a jump inside goes to
  };
  std::vector<Open> open;
  std::vector<uint32_t> depths(shader.value_bound());
  uint32_t position = 0;
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    Place &place = places_[v.id];
    place.position = position++;
    instructions_ += shader.is(v, Trait::structure) ? 0 : 1;
    if (!open.empty()) {
      place.function = open.front().construct;
      place.region_end = shader.next_label(open.back().opener);
    }
    if (shader.is(v, Trait::opens)) {
      depths[v.id] = static_cast<uint32_t>(open.size());
      open.push_back({v, v, open.size()});
    } else if (op == Op::end) {
      const Open closed = open.back();
      open.pop_back();
      places_[closed.construct.id].escapes = closed.lowest_target < open.size();
      if (!open.empty())
        open.back().lowest_target = std::min(open.back().lowest_target, closed.lowest_target);
    } else if (shader.is(v, Trait::label)) {
      open.back().opener = v;
    } else if (shader.is(v, Trait::terminator) && op != Op::fallthrough) {
      const size_t target = is_jump(op) ? depths[shader.operand(v, 0).id] : 0;
      open.back().lowest_target = std::min(open.back().lowest_target, target);
    }
  }
}

bool Coverage::guards(Value branch, Value v) const {
  const Place &place = places_[branch.id];
  const uint32_t position = places_[v.id].position;
  return place.escapes || place.function != places_[v.id].function ||
         (place.position < position && position < places_[shader.end_of(branch).id].position);
}

void Coverage::observe_switch(const Machine &m, Value v) {
  std::optional<uint64_t> last;
  for (const uint32_t index : m.subgroup->active) {
    const BoundedValue selector = m.operand(m.subgroup->lanes[index], 0)[0];
    if (!selector.defined() || std::exchange(last, selector.bits) == selector.bits)
      continue;
    Value chosen;
    for (Value label = shader.next_label(v); shader.op(label) == Op::case_;
         label = shader.next_label(label)) {
      if (!chosen && shader.get(label, attr::is_default))
        chosen = label;
      for (const Value literal :
           shader.operands(label).from(1).first(shader.get(label, attr::labels)))
        chosen = shader.constant_bits(literal) == selector.bits ? label : chosen;
    }
    pending_[chosen.id] |= bit(Outcome::is_true);
  }
}

void Coverage::observe_comparison(const Machine &m, Value v) {
  const Type type = m.operand_type(0).component();
  // Other floats that are equal may have been rounded, and need not be equal in another shader.
  const bool has_constant =
      shader.is_constant(shader.operand(v, 0)) || shader.is_constant(shader.operand(v, 1));
  for (const uint32_t index : m.subgroup->active) {
    const Lane &lane = m.subgroup->lanes[index];
    const std::span<const BoundedValue> result = m.value(lane, v);
    for (size_t c = 0; c < result.size(); ++c) {
      if (lane.helper || !result[c].defined())
        continue;
      const uint64_t a = m.operand(lane, 0)[c].bits;
      const uint64_t b = m.operand(lane, 1)[c].bits;
      pending_[v.id] |= bit(result[c].bits != 0 ? Outcome::is_true : Outcome::is_false);
      if (type.is_float() && std::isunordered(float_value(type, a), float_value(type, b)))
        pending_[v.id] |= bit(Outcome::unordered);
      else if (a == b &&
               (!type.is_float() || has_constant || is_round_number(type, float_value(type, a))))
        pending_[v.id] |= bit(Outcome::tie);
    }
  }
}

void Coverage::on_instruction(Machine &m, Value v) {
  const Op op = shader.op(v);
  uint8_t &seen = pending_[v.id];
  seen |= bit(Outcome::ran);
  if (op == Op::switch_) {
    observe_switch(m, v);
  } else if (op == Op::if_) {
    for (const uint32_t index : m.subgroup->active) {
      const Lane &lane = m.subgroup->lanes[index];
      if (const BoundedValue condition = m.operand(lane, 0)[0]; condition.defined() && !lane.helper)
        seen |= bit(condition.bits != 0 ? Outcome::is_true : Outcome::is_false);
    }
  } else if (comparison_of(shader, v) != Op::none) {
    observe_comparison(m, v);
  } else if ((seen & bit(Outcome::defined)) == 0 && critical_operand(shader, v)) {
    for (const uint32_t index : m.subgroup->active) {
      const std::span<const BoundedValue> result = m.value(m.subgroup->lanes[index], v);
      if (result[0].defined() && (op != Op::deref_element || !Pointer::from(result).outside))
        seen |= bit(Outcome::defined);
    }
  }
}

void Coverage::finish_run(const Witness &witness, const Recording *recording) {
  const Edge edge = distribution_of(witness.inputs.number).edge;
  const bool is_ordinary = edge == Edge::none;
  const bool is_round = edge == Edge::ties || edge == Edge::all_equal;
  const bool is_common = recording != nullptr && is_ordinary && witness.inputs.chosen.empty() &&
                         !distribution_of(witness.inputs.number).uses_constants;
  const auto shared = std::make_shared<const Witness>(witness);
  for (const Value v : shader.walk()) {
    const uint8_t seen = pending_[v.id];
    if ((seen & bit(Outcome::ran)) != 0 &&
        (!witnesses_[v.id] || (is_ordinary && recording != nullptr)))
      witnesses_[v.id] = shared;
    if ((seen & bit(Outcome::ran)) != 0 && is_round && recording != nullptr)
      round_witnesses_[v.id] = shared;
    outcomes_[v.id] |= recording != nullptr ? seen : seen & bit(Outcome::ran);
    common_outcomes_[v.id] |= is_common ? seen : 0;
    if (recording != nullptr && recording->reached[v.id] && !reached_[v.id] &&
        !shader.is(v, Trait::structure)) {
      reached_[v.id] = true;
      ++reached_count_;
    }
  }
}

const Witness &Coverage::witness(const Goal &goal) const {
  const uint32_t id = goal.instruction.id;
  return goal.weight == 0 && round_witnesses_[id] ? *round_witnesses_[id] : *witnesses_[id];
}

uint64_t Coverage::dead_count() const {
  uint64_t dead = 0;
  for (const Value v : shader.walk()) {
    const bool branches = shader.op(v) == Op::if_ || shader.op(v) == Op::switch_;
    if (!branches || !has(v, Outcome::ran) || !shader.is_constant(shader.operand(v, 0)))
      continue;
    for (Value arm = v; shader.op(arm) != Op::end; arm = shader.next_label(arm)) {
      uint64_t count = 0;
      Value at = shader.next(arm);
      for (; at != shader.next_label(arm) && !has(at, Outcome::ran) && !reached_[at.id];
           at = shader.next(at))
        count += shader.is(at, Trait::structure) ? 0 : 1;
      dead += at == shader.next_label(arm) ? count : 0;
    }
  }
  return dead;
}

std::vector<Goal> Coverage::goals() const {
  std::vector<Goal> goals = all_goals();
  std::erase_if(goals, [&](const Goal &goal) { return is_met(goal); });
  return goals;
}

std::vector<Goal> Coverage::rare_goals() const {
  std::vector<Goal> goals = all_goals();
  std::erase_if(goals, [&](const Goal &goal) {
    return (goal.outcome != Outcome::is_true && goal.outcome != Outcome::is_false) ||
           !is_met(goal) || (common_outcomes_[goal.subject().id] & bit(goal.outcome)) != 0;
  });
  return goals;
}

std::vector<Goal> Coverage::all_goals() const {
  // By position: how many instructions before it have not been reached.
  std::vector<uint32_t> missed = {0};
  for (const Value v : shader.walk())
    missed.push_back(missed.back() + (reached_[v.id] || shader.is(v, Trait::structure) ? 0 : 1));
  const auto missed_between = [&](Value from, Value to) {
    return missed[places_[to.id].position] - missed[places_[from.id].position];
  };
  const auto missed_from_arm = [&](Value branch, Value opener) {
    const Value end = shader.end_of(branch);
    const Place &place = places_[branch.id];
    return (opener == end ? 0 : missed_between(opener, shader.next_label(opener))) +
           (place.escapes ? missed_between(end, place.region_end) : 0);
  };

  std::vector<Goal> goals;
  const auto add = [&](const Goal &goal) { goals.push_back(goal); };
  for (const Value v : shader.walk()) {
    if (!has(v, Outcome::ran))
      continue;
    if (shader.op(v) == Op::if_) {
      add({v, Outcome::is_true, {}, missed_from_arm(v, v)});
      add({v, Outcome::is_false, {}, missed_from_arm(v, shader.next_label(v))});
    } else if (shader.op(v) == Op::switch_) {
      for (Value label = shader.next_label(v); shader.op(label) == Op::case_;
           label = shader.next_label(label))
        add({v, Outcome::is_true, label, missed_from_arm(v, label)});
    } else if (comparison_of(shader, v) != Op::none) {
      for (const Outcome outcome : {Outcome::is_true, Outcome::is_false, Outcome::tie})
        add({v, outcome});
      if (shader.type(shader.operand(v, 0)).is_float())
        add({v, Outcome::unordered});
    } else if (critical_operand(shader, v)) {
      add({v, Outcome::defined, {}, missed_between(v, places_[v.id].region_end)});
    }
  }
  return goals;
}

} // namespace weft::eval
