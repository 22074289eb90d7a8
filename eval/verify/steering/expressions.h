// The scalars of one run as expressions over the inputs that the environment made up.
#pragma once

#include "eval/interpreter/bounded_value.h"

namespace weft::eval {

// An ALU op on earlier expressions, or a constant, or an input.
struct Expression {
  Op op = Op::constant;  // an input has Op::none
  uint8_t count = 0;     // of operands
  uint8_t component = 0; // of the op's result
  bool gathers = false;  // the operands are the components of the op's one operand
  Type type = {};        // of the op's whole result
  Attrs attrs = {};      // of an input, its InputKey
  std::array<uint32_t, 4> operands = {};
  uint64_t bits = 0; // in that run

  bool is_input() const { return op == Op::none; }
  bool is_constant() const { return op == Op::constant; }
};

// An expression's operands come before it. Number 0 is unused: BoundedValue::expression has it for
// a value that depends on no input.
using Expressions = std::vector<Expression>;

// That an expression has these bits.
struct Constraint {
  uint32_t expression = 0;
  uint64_t bits = 0;
};

// What the op gives for these bits of its operands, if that is defined.
std::optional<uint64_t> evaluate(const Expressions &all, const Expression &expression,
                                 const std::array<uint64_t, 4> &bits);

} // namespace weft::eval
