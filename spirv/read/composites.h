// Reads the instructions that build, copy or take apart vectors, matrices, arrays and structures.
#pragma once

#include "spirv/read/annotations.h"
#include "spirv/read/emitter.h"
#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/types.h"
#include "spirv/read/values.h"
#include "spirv/read/variables.h"

namespace weft::spirv {

class CompositeReader {
public:
  CompositeReader(Shader &shader, const Instruction &inst, IdTable &ids,
                  PointerAnnotations &annotations, const TypeReader &types,
                  VariableTable &variables, Emitter &emitter, ValueTable &values)
      : shader_(shader), inst_(inst), ids_(ids), annotations_(annotations), types_(types),
        variables_(variables), emitter_(emitter), builder_(emitter.builder()), values_(values) {}

  void read_copy_object();
  void read_construct();
  void read_extract();
  void read_insert();
  void read_shuffle();

  // As the builder's, but they check their input and also take cooperative matrices.
  Value extract(Value composite, uint32_t index);
  Value construct(Type type, std::span<Value> parts);

private:
  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  PointerAnnotations &annotations_;
  const TypeReader &types_;
  VariableTable &variables_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
