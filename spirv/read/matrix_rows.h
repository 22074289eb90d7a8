// Reads the instructions that move the rows of a cooperative matrix to and from arrays, one row in
// each lane, and those that reshape such arrays.
#pragma once

#include "spirv/read/values.h"

namespace weft::spirv {

class MatrixRowReader {
public:
  MatrixRowReader(Shader &shader, Emitter &emitter, ValueTable &values)
      : shader_(shader), emitter_(emitter), builder_(emitter.builder()), values_(values) {}

  void read_matrix_from_rows();
  void read_row();
  void read_bitcast();
  void read_slice();

private:
  TypeInfo array_of_numbers(Type type);
  Vec<Value> elements_of(Value array);

  Shader &shader_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
