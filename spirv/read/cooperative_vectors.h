// Reads the instructions that reach memory for cooperative vectors. Their type is an ordinary
// vector.
#pragma once

#include "spirv/read/memory.h"

namespace weft::spirv {

class CooperativeVectorReader {
public:
  CooperativeVectorReader(const Instruction &inst, IdTable &ids, Emitter &emitter,
                          ValueTable &values, MemoryReader &memory)
      : inst_(inst), ids_(ids), emitter_(emitter), values_(values), memory_(memory) {}

  void read_access();
  void read_multiply();
  void read_outer_product();

private:
  // Each takes the number of an operand.
  ComponentType encoding(uint32_t operand);
  Attrs matrix_layout(uint32_t operand);
  Value stride(uint32_t operand);
  Value memory(uint32_t operand);

  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  ValueTable &values_;
  MemoryReader &memory_;
};

} // namespace weft::spirv
