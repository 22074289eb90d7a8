// Builds an expression for each scalar that depends on an input, and keeps each lane's branches.
#include "eval/verify/steering/tracer.h"

#include "eval/interpreter/float_rules.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <set>

namespace weft::eval {

namespace {

constexpr size_t most_expressions = 1U << 20;
constexpr size_t most_sampled_visits = 4;
constexpr size_t most_constraints = 64;
constexpr uint32_t most_steps_back = 4096;

} // namespace

Tracer::Tracer(const Coverage &coverage, const RandomEnvironment &environment,
               std::span<const Goal> goals, Rng rng, bool traces_origin)
    : coverage_(coverage), shader_(coverage.shader), environment_(environment), rng_(rng),
      traces_origin_(traces_origin) {
  for (uint32_t axis = 0; axis < 3; ++axis) {
    origin_[axis] = exact(environment.origin[axis]);
    name_input(RandomEnvironment::key_of_origin(axis), types::u32, origin_[axis]);
  }
  for (const Goal &goal : goals)
    visits_.try_emplace(goal.instruction.id);
}

uint32_t Tracer::add(const Expression &expression) {
  expressions_.push_back(expression);
  return static_cast<uint32_t>(expressions_.size() - 1);
}

uint32_t Tracer::apply(Op op, Type type, std::initializer_list<uint32_t> operands, Attrs attrs) {
  Expression expression{.op = op, .type = type, .attrs = attrs};
  std::array<uint64_t, 4> bits = {};
  for (const uint32_t operand : operands) {
    bits[expression.count] = expressions_[operand].bits;
    expression.operands[expression.count++] = operand;
  }
  expression.bits = evaluate(expressions_, expression, bits).value_or(0);
  return add(expression);
}

// An instruction that is not traced may have changed the bits and kept the number.
bool Tracer::depends_on_inputs(BoundedValue value) const {
  return value.expression != 0 && value.defined() &&
         expressions_[value.expression].bits == value.bits;
}

uint32_t Tracer::expression_of(BoundedValue value, Type scalar) {
  const Type known = expressions_[value.expression].type.component();
  if (!depends_on_inputs(value) || known.width() != scalar.width())
    return constant(scalar, value.bits);
  if (known == scalar || (!known.is_float() && !scalar.is_float()))
    return value.expression;
  return apply(Op::bitcast, scalar, {value.expression});
}

void Tracer::name_input(InputKey key, Type scalar, BoundedValue &value) {
  if (scalar == types::address || expressions_.size() >= most_expressions)
    return;
  uint32_t &number = inputs_[key];
  if (number == 0) {
    inputs_read_.emplace_back(key, value.bits);
    number = add({.op = Op::none, .type = scalar, .attrs = {key}, .bits = value.bits});
  }
  value.expression = number;
}

// The built-in is a multiple of the origin, plus what the lane adds to that.
void Tracer::on_position(const IoSlot &slot, Type scalar, BoundedValue &value) {
  reads_origin_ |= follows_origin(slot);
  if (!traces_origin_ || !follows_origin(slot) || scalar.width() != 32 ||
      expressions_.size() >= most_expressions)
    return;
  const uint32_t axis = slot.component;
  uint32_t start =
      apply(Op::iand, types::u32,
            {origin_[axis].expression, constant(types::u32, environment_.origin_mask())});
  if (slot.builtin == BuiltIn::global_invocation_id)
    start =
        apply(Op::imul, types::u32, {start, constant(types::u32, workgroup_size(shader_)[axis])});
  const uint64_t first = expressions_[start].bits;
  if (scalar.is_float()) {
    const double rest = float_value(scalar, value.bits) - static_cast<double>(first);
    value.expression =
        apply(Op::fadd, scalar,
              {apply(Op::u2f, scalar, {start}), constant(scalar, float_bits(scalar, rest))});
  } else {
    value.expression =
        apply(Op::iadd, scalar, {start, constant(scalar, (value.bits - first) & UINT32_MAX)});
  }
}

// The lanes of a quad share a key, and each has a value of its own until that key is given one.
void Tracer::on_input(const LanePosition &position, const IoSlot &slot, Type scalar,
                      BoundedValue &value) {
  name_input(environment_.key_of(position, slot), scalar, value);
}

void Tracer::on_initial_memory(const Region &region, uint64_t offset, Type scalar,
                               BoundedValue &value) {
  name_input(RandomEnvironment::key_of(region, offset), scalar, value);
}

// Returns 0 for an op that is not traced.
uint32_t Tracer::trace_component(const Machine &m, const Lane &lane, uint32_t component) {
  const Op op = m.op();
  const Type type = m.type().component();
  const auto part = [&](uint32_t index, uint32_t c) {
    const std::span<const BoundedValue> values = m.operand(lane, index);
    return expression_of(values[values.size() == 1 ? 0 : c], m.operand_type(index).component());
  };
  const auto operand = [&](uint32_t index) { return part(index, component); };
  const auto as_mask = [&](uint32_t condition) {
    return apply(Op::select, type,
                 {condition, constant(type, width_mask(type.width())), constant(type, 0)});
  };
  const auto as_bool = [&](uint32_t mask) {
    return apply(Op::ine, types::boolean, {mask, constant(types::u32, 0)});
  };
  const uint32_t width = m.operand_type(0).components();
  switch (op) {
  case Op::compare_mask: {
    const Op test = m.attrs().get(attr::operation);
    return as_mask(m.operand_count() == 1 ? apply(test, types::boolean, {operand(0)})
                                          : apply(test, types::boolean, {operand(0), operand(1)}));
  }
  case Op::bool_to_mask:
    return as_mask(operand(0));
  case Op::mask_to_bool:
    return as_bool(operand(0));
  case Op::select_mask:
    return apply(Op::select, type, {as_bool(operand(0)), operand(1), operand(2)});
  case Op::vote_all:
  case Op::vote_any: // the lane's own vote stands for all of them
    return operand(0);
  case Op::fdot: {
    uint32_t sum = apply(Op::fmul, type, {part(0, 0), part(1, 0)});
    for (uint32_t c = 1; c < width; ++c)
      sum = apply(Op::fadd, type, {sum, apply(Op::fmul, type, {part(0, c), part(1, c)})});
    return sum;
  }
  case Op::distance: {
    Expression length{.op = Op::length, .gathers = true, .type = type};
    length.bits = m.value(lane, m.current)[0].bits;
    for (uint32_t c = 0; c < width && width <= length.operands.size(); ++c)
      length.operands[length.count++] = apply(Op::fsub, type, {part(0, c), part(1, c)});
    return length.count == 0 ? 0 : add(length);
  }
  default:
    break;
  }
  Expression expression{
      .op = op, .type = type, .attrs = m.attrs(), .bits = m.value(lane, m.current)[component].bits};
  if (is_componentwise(op) || op == Op::select ||
      (op == Op::bitcast && width == m.type().components())) {
    for (uint32_t i = 0; i < m.operand_count(); ++i)
      expression.operands[expression.count++] = operand(i);
    return add(expression);
  }
  if (m.operand_count() != 1 || width > expression.operands.size() || m.type().components() > 4)
    return 0;
  expression.gathers = true;
  expression.type = m.type();
  expression.component = static_cast<uint8_t>(component);
  for (uint32_t i = 0; i < width; ++i)
    expression.operands[expression.count++] = part(0, i);
  return add(expression);
}

void Tracer::trace_results(Machine &m) {
  const auto same = [](BoundedValue a, BoundedValue b) {
    return a.bits == b.bits && a.expression == b.expression;
  };
  // A select between fixed operands has copied the expression of the one that it chose.
  const uint32_t deciding =
      m.op() == Op::select || m.op() == Op::select_mask ? 1 : m.operand_count();
  Lane *previous = nullptr;
  for (const uint32_t index : m.subgroup->active) {
    Lane &lane = m.subgroup->lanes[index];
    bool depends = false;
    bool repeats = previous != nullptr;
    for (uint32_t i = 0; i < m.operand_count(); ++i) {
      const std::span<const BoundedValue> values = m.operand(lane, i);
      depends |=
          i < deciding &&
          std::ranges::any_of(values, [&](BoundedValue it) { return depends_on_inputs(it); });
      repeats = repeats && std::ranges::equal(values, m.operand(*previous, i), same);
    }
    const std::span<BoundedValue> result = m.result(lane);
    for (uint32_t c = 0; c < result.size() && depends; ++c) {
      if (result[c].defined() && expressions_.size() < most_expressions)
        result[c].expression =
            repeats ? m.result(*previous)[c].expression : trace_component(m, lane, c);
    }
    previous = &lane;
  }
}

void Tracer::note_visit(const Machine &m, const Lane &lane, Visits &visits) {
  visits.ran = true;
  const uint32_t first = critical_operand(shader_, m.current).value_or(0);
  const uint32_t count = comparison_of(shader_, m.current) != Op::none ? 2 : 1;
  const uint32_t component = rng_.below(m.operand(lane, first).size());
  bool depends = false;
  for (uint32_t i = first; i < first + count; ++i)
    depends |= depends_on_inputs(m.operand(lane, i)[component]);
  if (!depends || expressions_.size() >= 2 * most_expressions)
    return;
  const uint32_t slot =
      visits.count < most_sampled_visits ? visits.count : 1 + rng_.below(visits.count);
  ++visits.count;
  if (slot >= most_sampled_visits)
    return;
  Visit visit{.path = paths_[lane.position.invocation], .inputs_read = inputs_read_.size()};
  for (uint32_t i = 0; i < count; ++i)
    visit.operands[i] =
        expression_of(m.operand(lane, first + i)[component], m.operand_type(first + i).component());
  const Type whole = m.operand_type(0);
  visit.bound = m.op() == Op::deref_element     ? shader_.child_count(shader_.pointee(whole))
                : m.op() == Op::extract_dynamic ? whole.components()
                                                : whole.width();
  visits.sample.resize(std::max<size_t>(visits.sample.size(), slot + 1));
  visits.sample[slot] = visit;
}

void Tracer::on_instruction(Machine &m, Value v) {
  const Op op = shader_.op(v);
  const bool only_copies = is_move(op) && op != Op::select && op != Op::bitcast;
  const bool computes =
      shader_.is(v, Trait::alu) || is_mask_op(op) || op == Op::vote_all || op == Op::vote_any;
  if (computes && !only_copies && shader_.type(v).is_plain())
    trace_results(m);
  const auto visits = visits_.find(v.id);
  const bool branches = op == Op::if_ || op == Op::switch_;
  if (visits == visits_.end() && !branches)
    return;
  paths_.resize(m.recording.invocations.size());
  for (const uint32_t index : m.subgroup->active) {
    const Lane &lane = m.subgroup->lanes[index];
    if (lane.helper)
      continue;
    if (visits != visits_.end())
      note_visit(m, lane, visits->second);
    const BoundedValue condition = m.operand(lane, 0)[0];
    if (branches && depends_on_inputs(condition) && steps_.size() < most_expressions) {
      uint32_t &path = paths_[lane.position.invocation];
      steps_.push_back({{condition.expression, condition.bits}, v, path});
      path = static_cast<uint32_t>(steps_.size() - 1);
    }
  }
}

std::optional<Constraint> Tracer::constraint_for(const Goal &goal, const Visit &visit) {
  const Value v = goal.instruction;
  const auto [a, b] = visit.operands;
  const Type type = expressions_[a].type.component();
  const auto holds = [&](Op op, std::initializer_list<uint32_t> operands) {
    return Constraint{apply(op, types::boolean, operands), 1};
  };
  const uint64_t truth = goal.outcome == Outcome::is_true ? 1 : 0;
  if (shader_.op(v) == Op::if_)
    return Constraint{a, truth};
  if (shader_.op(v) == Op::switch_) {
    const auto literals = [&](Value label) {
      return shader_.operands(label).from(1).first(shader_.get(label, attr::labels));
    };
    if (const Operands own = literals(goal.label); !own.empty())
      return Constraint{a, shader_.constant_bits(own[rng_.below(own.size())]).value_or(0)};
    std::set<uint64_t> taken;
    for (Value label = shader_.next_label(v); shader_.op(label) == Op::case_;
         label = shader_.next_label(label)) {
      for (const Value literal : literals(label))
        taken.insert(shader_.constant_bits(literal).value_or(0));
    }
    uint64_t other = 0;
    while (taken.contains(other))
      ++other;
    return Constraint{a, other};
  }
  if (goal.outcome == Outcome::defined) {
    if (type.is_float())
      return holds(Op::flt, {constant(type, 0), a});
    if (is_in(shader_.op(v), OpFamily::division))
      return holds(Op::slt, {constant(type, 0), a});
    return holds(Op::ult, {a, constant(type, visit.bound != 0 ? visit.bound : 4)});
  }
  if (goal.outcome == Outcome::tie)
    return holds(type.is_float() ? Op::feq : Op::ieq, {a, b});
  if (goal.outcome != Outcome::unordered)
    return Constraint{apply(comparison_of(shader_, v), types::boolean, {a, b}), truth};
  // A NaN that has been through arithmetic proves nothing, unless the shader preserves NaNs.
  const bool preserves = !fast_math_flags(shader_, shader_.op(v), shader_.attrs(v), type.width())
                              .has(FastMath::not_nan);
  for (const uint32_t operand : {a, b}) {
    if (expressions_[operand].is_input() || (preserves && !expressions_[operand].is_constant()))
      return holds(Op::is_nan, {operand});
  }
  return std::nullopt;
}

// Of the steps at one branch only the last is kept, so that a loop may change its trip count.
Tracer::Problem Tracer::problem(const Goal &goal, bool first_visit) {
  const std::vector<Visit> &sample = visits_.at(goal.instruction.id).sample;
  const Visit *const visit =
      sample.empty() ? nullptr : &sample[first_visit ? 0 : rng_.below(sample.size())];
  const std::optional<Constraint> wanted =
      visit != nullptr ? constraint_for(goal, *visit) : std::nullopt;
  if (!wanted)
    return {};
  std::vector<Constraint> all = {*wanted};
  std::set<uint32_t> seen = {goal.instruction.id};
  uint32_t at = visit->path;
  for (uint32_t i = 0; at != 0 && i < most_steps_back && all.size() < most_constraints; ++i) {
    const Step &step = steps_[at];
    if (coverage_.guards(step.branch, goal.instruction) && seen.insert(step.branch.id).second)
      all.push_back(step.constraint);
    at = step.previous;
  }
  return {all, visit->inputs_read};
}

} // namespace weft::eval
