// The one definition of each ALU op, for constant folding and the interpreter alike.
#pragma once

#include <weft/op.h>
#include <weft/type.h>

namespace weft {

// A scalar or a vector: one word for each component, zero above the component's width.
struct AluOperand {
  Type type;
  const uint64_t *components = nullptr;
};

// Computes a well-typed instruction with Trait::alu whose operands and result are all scalars or
// vectors, into `result[0]` to `result[type.components() - 1]`. Returns false where the
// specification leaves some of the result undefined (a division by zero, too wide a shift); every
// component is still written.
WEFT_API bool evaluate_alu(Op op, Type type, Attrs attrs, std::span<const AluOperand> operands,
                           uint64_t *result);

// Whether a comparison holds of two scalars of this type.
inline bool evaluate_comparison(Op op, Type type, uint64_t a, uint64_t b) {
  const AluOperand operands[] = {{type, &a}, {type, &b}};
  uint64_t truth = 0;
  evaluate_alu(op, types::boolean, {}, operands, &truth);
  return truth != 0;
}

} // namespace weft
