// Reads the instructions of particular stages that need more than a row of spirv/opcodes.def.
#pragma once

#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"
#include "spirv/read/variables.h"

namespace weft::spirv {

class StageReader {
public:
  StageReader(Shader &shader, const Instruction &inst, IdTable &ids, VariableTable &variables,
              Emitter &emitter, ValueTable &values)
      : shader_(shader), inst_(inst), ids_(ids), variables_(variables), emitter_(emitter),
        builder_(emitter.builder()), values_(values) {}

  void read_stream_op();
  void read_clock();
  void read_intersection();
  void read_columns();
  void read_nv_call();
  void read_nv_miss();
  void read_nv_terminator();
  void read_abort();

private:
  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  VariableTable &variables_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
