// What Vulkan lets an implementation do to a float instruction, by the appendix "Precision and
// Operation of SPIR-V Instructions".
#pragma once

#include "eval/interpreter/machine.h"

namespace weft::eval {

// The flags that let a compiler rewrite an expression, so that it rounds differently.
inline constexpr Set<FastMath> rearranging_flags(FastMath::reciprocal, FastMath::contract,
                                                 FastMath::reassociate, FastMath::transform);

// The flags in force for an instruction on floats of this width. They have `given` if the module
// states them, and otherwise follow from `exact` and SignedZeroInfNanPreserve.
Set<FastMath> fast_math_flags(const Shader &shader, Op op, Attrs attrs, uint32_t width);

// These never round: the result is an operand, or a whole number.
bool is_exact_op(Op op);
double least_normal(Type type);
// Whether sums and products of a few such numbers are exact in this type, in any order.
bool is_round_number(Type type, double number);

// One ALU op with a float operand or result, and the other results that it may have.
class FloatOperation {
public:
  FloatOperation(const Machine &m, Op op, Type type, Attrs attrs,
                 std::span<const Argument> arguments);

  // Whether the errors of the operands cannot change the result; see BoundedValue::is_unrounded.
  bool sees_exact_operands() const;

  // Each of these gives other bits that an implementation may see in place of an operand's.
  uint64_t with_other_zero(Type type, BoundedValue operand) const;
  uint64_t flushed(Type type, BoundedValue operand) const;
  uint64_t relaxed(Type type, BoundedValue operand) const;

  // Adds what the op itself may do to a result, as far as the run's tolerance allows it.
  void widen_result(BoundedValue &result) const;

private:
  template <class Predicate> bool any_operand(Predicate holds) const;
  bool keeps_denormals(Type type) const;
  bool may_lose(double number) const;
  bool is_relaxed() const;
  bool can_be_unrounded() const;
  double imprecision(double result) const;
  void add_rounding(BoundedValue &result, double number) const;
  void add_wrap_around(BoundedValue &result) const;
  bool may_divide_by_zero() const;

  const Machine &m;
  Op op_;
  Type type_;
  Attrs attrs_;
  std::span<const Argument> arguments_;
  Set<FastMath> flags_;
};

} // namespace weft::eval
