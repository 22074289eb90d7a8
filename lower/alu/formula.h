// Arithmetic that is written with C++'s operators and emitted afterwards.
//
// C++ leaves open which side of `a * b + c * d` is computed first. So the operators only record
// terms, and emit() makes the instructions in one fixed order, each shared term once.
#pragma once

#include <weft/builder.h>

namespace weft::formula {

class Formula;

// A value, or a number that takes the type of the terms beside it.
struct Term {
  Formula *formula = nullptr;
  uint32_t node = 0;
  double number = 0;

  Term() = default;
  Term(double literal) : number(literal) {}
  Term(Formula *owner, uint32_t index) : formula(owner), node(index) {}

  Type type() const;
  Term operator[](uint32_t component) const;
};

class Formula {
public:
  explicit Formula(Builder &b) : b_(b), nodes_(b.shader().context()) {}

  // Forgets all terms. New instructions get those of `attrs` that they have.
  void start(Attrs attrs) {
    nodes_.clear();
    attrs_ = attrs;
  }
  Term leaf(Value v);
  Term words(std::span<const uint32_t> numbers); // a constant vector
  // A scalar operand serves every component.
  Term add(Op op, Type type, std::initializer_list<Term> operands, Attrs attrs = {});
  Term typed(Term term, Type like);
  Type type(Term term) const { return nodes_[term.node].type; }
  Value emit(Term term);

private:
  struct Node {
    Op op = Op::none;
    Type type;
    Attrs attrs = {};
    Value value = {};
    uint32_t count = 0;
    uint32_t operands[3] = {};
  };

  Builder &b_;
  Vec<Node> nodes_;
  Attrs attrs_;
};

// The result is like the first operand, or for a comparison a boolean.
Term apply(Op op, std::initializer_list<Term> operands);
template <class... Terms> Term call(Op op, Terms... operands) {
  return apply(op, {Term(operands)...});
}
// A conversion or a bitcast of each component to `scalar`.
Term cast(Op op, Term x, Type scalar);
Term select(Term condition, Term if_true, Term if_false);
Term dot(Term x, Term y);
// Component i of the result is component i + `by` of three.
Term rotate(Term x, uint32_t by);

// These pick the float or the signed integer op by the operands' type.
Term operator+(Term x, Term y);
Term operator-(Term x, Term y);
Term operator*(Term x, Term y);
Term operator<(Term x, Term y);
Term operator==(Term x, Term y);
inline Term operator>(Term x, Term y) { return y < x; }
inline Term operator-(Term x) { return call(x.type().is_float() ? Op::fneg : Op::ineg, x); }
inline Term operator/(Term x, Term y) { return call(Op::fdiv, x, y); }
inline Term operator&(Term x, Term y) { return call(Op::iand, x, y); }
inline Term operator|(Term x, Term y) { return call(Op::ior, x, y); }
inline Term operator<<(Term x, Term y) { return call(Op::shl, x, y); }
inline Term operator>>(Term x, Term y) { return call(Op::ushr, x, y); }

} // namespace weft::formula
