// Reads what a node of a work graph says of the nodes that it sends payloads to.
#pragma once

#include "spirv/read/values.h"

namespace weft::spirv {

class NodeReader {
public:
  NodeReader(Shader &shader, const Instruction &inst, IdTable &ids,
             const DecorationTable &decorations, Emitter &emitter, ValueTable &values)
      : shader_(shader), inst_(inst), ids_(ids), decorations_(decorations), emitter_(emitter),
        builder_(emitter.builder()), values_(values) {}

  void read_allocation();
  void read_existence();
  // For the execution mode SharesInputWithAMDX, at the start of the entry point.
  void share_input(std::span<const uint32_t> operands);

private:
  uint32_t number(const Id &type, uint32_t decoration);
  Value name_of_node(uint32_t id);
  Value node(uint32_t array_type_id);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  const DecorationTable &decorations_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
