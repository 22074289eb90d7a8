// What the files that define the ALU ops share.
#pragma once

#include <weft/alu.h>
#include <weft/numbers.h>

namespace weft::alu {

// One instruction being computed.
struct Call {
  Op op;
  Type type;
  Attrs attrs;
  std::span<const AluOperand> operands;
  bool defined = true;

  // A scalar operand serves every component, and a missing one is zero.
  uint64_t bits(size_t operand, uint32_t component) const {
    if (operand >= operands.size())
      return 0;
    const AluOperand &from = operands[operand];
    return from.components[from.type.components() == 1 ? 0 : component];
  }
  int64_t signed_bits(size_t operand, uint32_t component) const {
    if (operand >= operands.size())
      return 0;
    return sign_extend(bits(operand, component), operands[operand].type.width());
  }
  double number(size_t operand, uint32_t component) const {
    if (operand >= operands.size())
      return 0;
    return float_value(operands[operand].type, bits(operand, component));
  }
  // Notes whether the specification gives the result a value.
  bool require(bool holds) {
    defined &= holds;
    return holds;
  }
};

// One component of a componentwise op whose first operand is a float, or is not. The bits above the
// result's width mean nothing.
uint64_t float_component(Call &call, uint32_t i);
uint64_t integer_component(Call &call, uint32_t i);

// The whole result of an op that mixes components.
void float_geometry(Call &call, uint64_t *result);
uint64_t integer_dot(Call &call);

uint64_t integer_to_float(const Call &call, uint64_t magnitude, bool negative);

} // namespace weft::alu
