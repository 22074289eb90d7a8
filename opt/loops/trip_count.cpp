// Conditional constant propagation through one trip of a loop after another.
//
// A trip starts with those of the loop's params that are known, and follows each arm that a known
// condition does not rule out. The count ends at the first trip that cannot reach `repeat`. So any
// counter serves, such as a float or one that is halved, and other ways out of the loop do no harm.
//
// It gives up at once on a loop in which no counter takes part in a test that could end it.
#include "opt/loops/trip_count.h"

#include <weft/alu.h>
#include <weft/counts.h>
#include <weft/edit.h>
#include <weft/op_properties.h>

namespace weft::opt {

TripCounter::TripCounter(Shader &shader)
    : shader_(shader),
      folds_floats_(!shader.has(Mode::rounding_rtz) && !shader.has(Mode::denorm_flush_to_zero)),
      states_(shader), next_params_(shader.context()),
      steps_left_(shader.context().limits.steps / 8) {}

std::optional<uint64_t> TripCounter::known(Value v) const {
  if (shader_.op(v) == Op::constant)
    return shader_.attrs(v).bits;
  return states_[v].trip == trip_ ? std::optional(states_[v].bits) : std::nullopt;
}

void TripCounter::set(Value v, std::optional<uint64_t> bits, bool follows_params) {
  states_[v] = {bits ? trip_ : 0, follows_params, bits.value_or(0)};
}

std::optional<TripCount> TripCounter::count(Value loop, TripCount most) {
  ++trip_;
  next_params_.clear();
  for (const Value argument : shader_.arguments(loop))
    next_params_.push_back(known(argument));
  cost_ = inner_loops_ = 0;
  is_first_trip_ = true;
  for (uint32_t starts = 1; starts <= most.starts && run_trip(loop, most.cost); ++starts) {
    is_first_trip_ = false;
    if (inner_loops_ > most.inner_loops)
      break;
    if (!repeats_)
      return TripCount{starts, cost_, inner_loops_, stop_};
    if (!may_be_counted_)
      break;
  }
  return std::nullopt;
}

// Returns false past the limits.
bool TripCounter::run_trip(Value loop, uint64_t most_cost) {
  ++trip_;
  repeats_ = may_be_counted_ = false;
  stop_ = {};
  Value v = shader_.next(loop);
  for (const std::optional<uint64_t> bits : next_params_) {
    set(v, bits, true);
    v = shader_.next(v);
  }
  for (const Value end = shader_.end_of(loop); v != end;) {
    const uint64_t steps = 1 + shader_.operands(v).size() / 4;
    if (steps_left_ < steps || cost_ > most_cost)
      return false;
    steps_left_ -= steps;
    if (shader_.is(v, Trait::structure)) {
      v = run_structure(loop, v);
    } else {
      evaluate(v);
      v = shader_.next(v);
    }
  }
  return cost_ <= most_cost;
}

// Returns the next instruction that may run, or the next label.
Value TripCounter::run_structure(Value loop, Value v) {
  const Op op = shader_.op(v);
  if (is_label(op) && !is_reached(v)) {
    if (op != Op::end)
      return shader_.next_label(v);
    const Value label = end_of_region(shader_, shader_.next(v));
    stop_ = label == shader_.next_label(loop) ? v : stop_;
    return label;
  }
  if (op == Op::if_) {
    const std::optional<uint64_t> condition = known(shader_.operand(v, 0));
    may_be_counted_ = may_be_counted_ ||
                      (is_counter(shader_.operand(v, 0)) && (!is_first_trip_ || can_end_loop(v)));
    cost_ += condition ? 0 : 2;
    if (condition != 1)
      set(shader_.next_label(v), 0);
    if (condition == 0)
      return shader_.next_label(v);
  } else if (op == Op::switch_) {
    for (Value label = shader_.next(v); shader_.op(label) != Op::end;
         label = shader_.next_label(label))
      set(label, 0);
  } else if (op == Op::loop) { // its params stay unknown
    cost_ += 4;
    ++inner_loops_;
  } else if (op == Op::repeat && shader_.operand(v, 0) == loop) {
    for (uint32_t i = 0; i < next_params_.size(); ++i) {
      const std::optional<uint64_t> bits = known(shader_.arguments(v)[i]);
      next_params_[i] = !repeats_ || next_params_[i] == bits ? bits : std::nullopt;
    }
    repeats_ = true;
  } else if (op == Op::exit || op == Op::continue_) {
    take_edge(v, shader_.target_of(v));
  }
  return shader_.next(v);
}

// False for a branch that only chooses between computations, as `if (i < 4) x = cache[i]` does.
// However well its condition is known, that says nothing of when the loop ends.
bool TripCounter::can_end_loop(Value branch) {
  for (const Value v : shader_.walk(branch, shader_.end_of(branch))) {
    if (steps_left_ == 0)
      return true;
    --steps_left_;
    if (!shader_.is(v, Trait::terminator))
      continue;
    if (!is_exit_of(shader_, v, shader_.construct_of(shader_.next(v))))
      return true;
    for (const Value argument : shader_.arguments(v)) {
      if (shader_.is_constant(argument) || !shader_.type(argument).is_float())
        return true;
    }
  }
  return false;
}

// A param is known if every edge that is taken gives it the same number.
void TripCounter::take_edge(Value jump, Value label) {
  const bool is_first = !is_reached(label);
  set(label, 0);
  Value param = label;
  for (const Value argument : shader_.arguments(jump)) {
    param = shader_.next(param);
    set(param, is_first || known(param) == known(argument) ? known(argument) : std::nullopt,
        is_counter(argument) || (!is_first && is_counter(param)));
  }
}

// The result of a test that one known operand decides: `false && p`, or `4 < min(n, 4)`.
std::optional<uint64_t> TripCounter::decided_test(Value v) {
  const Op op = shader_.op(v);
  const Operands operands = shader_.operands(v);
  if (op == Op::band || op == Op::bor) {
    may_be_counted_ |= is_counter(operands[0]) || is_counter(operands[1]);
    const uint64_t deciding = op == Op::bor ? 1 : 0;
    return known(operands[0]) == deciding || known(operands[1]) == deciding
               ? std::optional(deciding)
               : std::nullopt;
  }
  const bool is_signed = op == Op::slt || op == Op::sle;
  if (!is_signed && op != Op::ult && op != Op::ule)
    return std::nullopt;
  for (uint32_t side = 0; side < 2; ++side) {
    const Value bound = operands[side];
    if (shader_.op(bound) != (is_signed ? Op::smin : Op::umin) || !known(operands[1 - side]))
      continue;
    for (const Value limit : shader_.operands(bound)) {
      if (!known(limit))
        continue;
      may_be_counted_ |= is_counter(operands[1 - side]) || is_counter(limit);
      uint64_t bits[2] = {};
      bits[side] = *known(limit);
      bits[1 - side] = *known(operands[1 - side]);
      const bool truth = evaluate_comparison(op, shader_.type(bound), bits[0], bits[1]);
      // A smaller bound keeps `bound < i` true, and `i < bound` false.
      if (truth == (side == 0))
        return truth ? 1 : 0;
    }
  }
  return std::nullopt;
}

void TripCounter::evaluate(Value v) {
  constexpr uint32_t most_operands = 4;
  const Operands operands = shader_.operands(v);
  const Type type = shader_.type(v);
  uint64_t bits[most_operands];
  AluOperand inputs[most_operands];
  bool is_known = shader_.is(v, Trait::alu) && type.is_scalar() && operands.size() <= most_operands;
  bool follows_params = false;
  for (uint32_t i = 0; is_known && i < operands.size(); ++i) {
    const std::optional<uint64_t> operand = known(operands[i]);
    follows_params |= is_counter(operands[i]);
    bits[i] = operand.value_or(0);
    inputs[i] = {shader_.type(operands[i]), bits + i};
    is_known = operand && (folds_floats_ || (!inputs[i].type.is_float() && !type.is_float()));
  }
  uint64_t result = 0;
  if (is_known &&
      evaluate_alu(shader_.op(v), type, shader_.attrs(v), {inputs, operands.size()}, &result))
    return set(v, result, follows_params);
  if (const std::optional<uint64_t> truth = type == types::boolean ? decided_test(v) : std::nullopt)
    return set(v, truth, true);
  cost_ += shader_.is(v, Trait::alu) ? alu_cost(shader_, v) : shader_.is(v, Trait::deref) ? 0 : 1;
}

} // namespace weft::opt
