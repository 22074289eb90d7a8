// Records the terms of a formula, and emits them.
#include "lower/alu/formula.h"

#include "lower/common.h"

#include <weft/op_properties.h>

#include <algorithm>

namespace weft::formula {

namespace {

// The first that is not a plain number.
Term first_value(std::initializer_list<Term> terms) {
  return *std::ranges::find_if(terms, [](const Term &term) { return term.formula != nullptr; });
}

uint32_t most_components(std::initializer_list<Term> terms) {
  uint32_t most = 1;
  for (const Term &term : terms)
    most = std::max(most, term.formula != nullptr ? term.type().components() : 1);
  return most;
}

Term by_type(Op on_floats, Op on_integers, Term x, Term y) {
  return call(first_value({x, y}).type().is_float() ? on_floats : on_integers, x, y);
}

} // namespace

Type Term::type() const { return formula->type(*this); }

Term Term::operator[](uint32_t component) const {
  return formula->add(Op::extract, type().component(), {*this}, attr::index(component));
}

Term Formula::leaf(Value v) {
  nodes_.push_back({.type = b_.shader().type(v), .value = v});
  return {this, nodes_.size() - 1};
}

Term Formula::words(std::span<const uint32_t> numbers) {
  Value parts[4];
  const auto count = static_cast<uint32_t>(numbers.size());
  for (uint32_t i = 0; i < count; ++i)
    parts[i] = b_.u32(numbers[i]);
  return leaf(b_.shader().composite(types::u32.vector(count), std::span(parts, count)));
}

Term Formula::typed(Term term, Type like) {
  if (term.formula != nullptr)
    return term;
  return leaf(like.is_float() ? b_.real(like, term.number)
                              : b_.integer(like, static_cast<int64_t>(term.number)));
}

Term Formula::add(Op op, Type type, std::initializer_list<Term> operands, Attrs attrs) {
  Node node{op, type, attrs};
  for (const Term &operand : operands)
    node.operands[node.count++] =
        typed(operand, first_value(operands).type().vector(type.components())).node;
  nodes_.push_back(node);
  return {this, nodes_.size() - 1};
}

// The depth is that of the formula in the source.
Value Formula::emit(Term term) {
  const Node node = nodes_[term.node];
  if (node.value)
    return node.value;
  Value operands[3];
  for (uint32_t i = 0; i < node.count; ++i) {
    operands[i] = emit({this, node.operands[i]});
    if (b_.shader().type(operands[i]).is_scalar())
      operands[i] = b_.splat(operands[i], node.type.components());
    if (node.op == Op::select && i != 0)
      operands[i] = b_.bitcast(operands[i], node.type);
  }
  const Attrs attrs = node.attrs | inherited(node.op, attrs_);
  return nodes_[term.node].value =
             b_.emit(node.op, node.type, std::span(operands, node.count), attrs);
}

Term apply(Op op, std::initializer_list<Term> operands) {
  const Term like = first_value(operands);
  const Type scalar = is_comparison(op) ? types::boolean : like.type();
  return like.formula->add(op, scalar.vector(most_components(operands)), operands);
}

Term cast(Op op, Term x, Type scalar) {
  const Type type = scalar.vector(x.type().components());
  return type == x.type() ? x : x.formula->add(op, type, {x});
}

Term select(Term condition, Term if_true, Term if_false) {
  Formula &formula = *condition.formula;
  const Type type = first_value({if_true, if_false})
                        .type()
                        .vector(most_components({condition, if_true, if_false}));
  return formula.add(Op::select, type,
                     {condition, formula.typed(if_true, type), formula.typed(if_false, type)});
}

Term dot(Term x, Term y) {
  return x.type().is_scalar() ? x * y : x.formula->add(Op::fdot, x.type().component(), {x, y});
}

Term rotate(Term x, uint32_t by) {
  Lanes lanes;
  for (uint32_t i = 0; i < 3; ++i)
    lanes.set(i, (i + by) % 3);
  return x.formula->add(Op::shuffle, x.type(), {x}, attr::lanes(lanes));
}

Term operator+(Term x, Term y) { return by_type(Op::fadd, Op::iadd, x, y); }
Term operator-(Term x, Term y) { return by_type(Op::fsub, Op::isub, x, y); }
Term operator*(Term x, Term y) { return by_type(Op::fmul, Op::imul, x, y); }
Term operator<(Term x, Term y) { return by_type(Op::flt, Op::slt, x, y); }
Term operator==(Term x, Term y) { return by_type(Op::feq, Op::ieq, x, y); }

} // namespace weft::formula
