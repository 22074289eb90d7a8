// Reads the instructions with which a shader reaches a tensor.
#pragma once

#include "spirv/read/values.h"

namespace weft::spirv {

class TensorReader {
public:
  TensorReader(Shader &shader, const Instruction &inst, IdTable &ids, Emitter &emitter,
               ValueTable &values)
      : shader_(shader), inst_(inst), ids_(ids), emitter_(emitter), builder_(emitter.builder()),
        values_(values) {}

  void read_access();
  void read_size();

private:
  Value tensor();
  Attrs tensor_operands(uint32_t index, Value &out_of_bounds);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
