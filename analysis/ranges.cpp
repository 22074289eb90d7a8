// Keeps the range of each value in step with a forward walk.
//
// An instruction's range follows from those of its operands, and a construct's result takes in the
// argument of each exit. A branch narrows the ranges of its condition and of what that compares:
// within each arm, and after the `if` when only one arm gets there. An undo log restores them when
// the region ends.
#include "analysis/range_arithmetic.h"

#include <weft/op_properties.h>
#include <weft/value_graph.h>

namespace weft {

using namespace range_arithmetic;

namespace {

constexpr uint8_t from_then = 1;
constexpr uint8_t from_else = 2;

bool has_integer_range(Type type) {
  return type.is_scalar() && (type.is_integer() || type.is_bool());
}

bool has_float_range(Type type) { return type.is_scalar() && type.is(Kind::float_); }

// The commonest cases of a result about which nothing is known.
bool stays_unbounded(const Shader &shader, Value v, const Ranges &ranges) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  if (op == Op::extract)
    return shader.op(operands[0]) != Op::load_system_value;
  if (op == Op::fadd || op == Op::fsub || op == Op::iadd || op == Op::isub ||
      (op == Op::fmul && operands[0] != operands[1]))
    return !ranges.is_bounded(operands[0]) || !ranges.is_bounded(operands[1]);
  return false;
}

} // namespace

Ranges::Ranges(const Shader &shader)
    : shader_(shader), rows_(shader), ranges_(shader.context(), 1), undo_(shader.context()),
      open_(shader.context()), exits_(shader), depths_(shader) {}

Range Ranges::operator[](Value v) const {
  if (const uint32_t row = rows_[v]; row != 0)
    return ranges_[row];
  const Type type = shader_.type(v);
  const bool is_constant = shader_.op(v) == Op::constant;
  if (has_integer_range(type))
    return is_constant ? integer_constant(type, shader_.attrs(v).bits) : whole_range(type);
  return is_constant && has_float_range(type) ? float_constant(type, shader_.attrs(v).bits)
                                              : Range{};
}

void Ranges::set(Value v, const Range &range) {
  rows_[v] = ranges_.size();
  Range &stored = *ranges_.extend(1) = range;
  if (has_integer_range(shader_.type(v)))
    tighten(stored, shader_.type(v));
}

void Ranges::visit(Value v) {
  if (shader_.is(v, Trait::structure))
    return visit_structure(v);
  const Type type = shader_.type(v);
  if (stays_unbounded(shader_, v, *this))
    return;
  if (has_integer_range(type)) {
    set(v, integer_result(shader_, v, *this));
  } else if (has_float_range(type)) {
    const Range range = float_result(shader_, v, *this);
    const Range unknown;
    if (range.lowest != unknown.lowest || range.highest != unknown.highest || !range.may_be_nan)
      set(v, range);
  }
}

void Ranges::visit_structure(Value v) {
  const Op op = shader_.op(v);
  if (shader_.is(v, Trait::opens)) {
    depths_[v] = open_.size();
    open_.push_back({undo_.size(), false});
    if (op == Op::if_)
      assume(shader_.operand(v, 0), true, 0);
    else if (op == Op::loop && !inductions_)
      inductions_.emplace(shader_);
  } else if (is_label(op)) {
    visit_label(v);
  } else if (op == Op::exit) {
    visit_exit(v);
  } else if (op == Op::param && inductions_ && (*inductions_)[v].never_wraps) {
    const Range first = (*this)[shader_.resolve((*inductions_)[v].initial)];
    const Range step = (*this)[(*inductions_)[v].step];
    const int aligned = std::countr_one(first.zero_bits & step.zero_bits);
    set(v, {.min = first.min, .zero_bits = (uint64_t{1} << aligned) - 1});
  }
}

void Ranges::visit_exit(Value jump) {
  const Value construct = shader_.operand(jump, 0);
  const bool is_first = exits_[construct] == 0;
  exits_[construct] |= open_[depths_[construct]].is_in_else ? from_else : from_then;
  for_each_transfer(shader_, {}, jump, [&](Value argument, Value param) {
    if (!has_integer_range(shader_.type(param)) && !has_float_range(shader_.type(param)))
      return;
    if (is_first)
      set(param, (*this)[argument]);
    else
      ranges_[rows_[param]] = either((*this)[param], (*this)[argument]);
  });
}

void Ranges::visit_label(Value label) {
  for (; undo_.size() > open_.back().first_undo; undo_.pop_back())
    rows_[undo_.back().value] = undo_.back().row;
  const Value construct = shader_.construct_of(label);
  if (shader_.op(label) == Op::else_) {
    open_.back().is_in_else = true;
    assume(shader_.operand(construct, 0), false, 0);
  } else if (shader_.op(label) == Op::end) {
    open_.pop_back();
    const uint8_t exits = exits_[construct];
    if (shader_.op(construct) == Op::if_ && (exits == from_then || exits == from_else))
      assume(shader_.operand(construct, 0), exits == from_then, 0);
  }
}

void Ranges::assume(Value condition, bool truth, uint32_t depth) {
  constexpr uint32_t most_depth = 4;
  narrow(condition, truth_range(truth, !truth));
  const Op op = shader_.op(condition);
  const Operands operands = shader_.operands(condition);
  if (op == Op::bnot || op == (truth ? Op::band : Op::bor)) {
    for (uint32_t i = 0; i < operands.size() && depth < most_depth; ++i)
      assume(operands[i], op == Op::bnot ? !truth : truth, depth + 1);
  } else if (is_comparison(op) && shader_.type(operands[0]).is_integer()) {
    for (uint32_t i = 0; i < 2; ++i)
      narrow(operands[i], compared_operand(shader_, condition, truth, i, *this));
  }
}

// A contradiction means that the region is never reached, and is ignored.
void Ranges::narrow(Value v, const Range &range) {
  if (is_global(shader_.op(v)))
    return;
  Range both = (*this)[v];
  both.min = std::max(both.min, range.min);
  both.max = std::min(both.max, range.max);
  both.unsigned_min = std::max(both.unsigned_min, range.unsigned_min);
  both.unsigned_max = std::min(both.unsigned_max, range.unsigned_max);
  if (both.min > both.max || both.unsigned_min > both.unsigned_max)
    return;
  undo_.push_back({v, rows_[v]});
  set(v, both);
}

} // namespace weft
