// Reads matrix arithmetic. That of ordinary matrices is expanded into operations on columns.
#pragma once

#include "spirv/read/composites.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"

namespace weft::spirv {

class MatrixReader {
public:
  MatrixReader(Shader &shader, const Instruction &inst, IdTable &ids, Emitter &emitter,
               ValueTable &values, CompositeReader &composites)
      : shader_(shader), inst_(inst), ids_(ids), emitter_(emitter), values_(values),
        composites_(composites) {}

  void read_matrix_op();
  void read_cooperative_multiply_add();
  void read_cooperative_length();

  // For GLSL.std.450. Each defines the current result.
  void define_determinant(Value matrix);
  void define_inverse(Value matrix);

private:
  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  ValueTable &values_;
  CompositeReader &composites_;
};

} // namespace weft::spirv
