// Reads arithmetic, and every other instruction that is one IR op on the same operands.
#pragma once

#include "spirv/read/emitter.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/types.h"
#include "spirv/read/values.h"

namespace weft::spirv {

class ArithmeticReader {
public:
  ArithmeticReader(Shader &shader, const Instruction &inst, const TypeReader &types,
                   Emitter &emitter, ValueTable &values)
      : shader_(shader), inst_(inst), types_(types), emitter_(emitter), values_(values) {}

  void read_direct();
  void read_swapped();
  void read_select();
  void read_bitcast();
  void read_wide_arithmetic();
  void read_integer_dot();
  void read_mixed_dot();

private:
  Shader &shader_;
  const Instruction &inst_;
  const TypeReader &types_;
  Emitter &emitter_;
  ValueTable &values_;
};

} // namespace weft::spirv
