// Reads a data graph of SPV_ARM_graph. It becomes the one function of a compute shader, whose
// variables are the graph's inputs and outputs.
#pragma once

#include "spirv/read/values.h"

namespace weft::spirv {

class GraphReader {
public:
  GraphReader(Shader &shader, InstructionStream &stream, IdTable &ids, VariableTable &variables,
              Emitter &emitter, ValueTable &values)
      : shader_(shader), stream_(stream), inst_(stream.current()), ids_(ids), variables_(variables),
        emitter_(emitter), builder_(emitter.builder()), values_(values) {}

  void read_constant();
  void read_graph(const EntryDeclaration &entry);

private:
  Value operand(uint32_t id);
  Value interface_tensor(std::span<const uint32_t> variables, uint32_t index);
  void read_operation();
  void find_graph(uint32_t id);

  Shader &shader_;
  InstructionStream &stream_;
  const Instruction &inst_;
  IdTable &ids_;
  VariableTable &variables_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
