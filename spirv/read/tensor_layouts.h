// Reads the instructions on tensor layouts and views. Each is an array of u32 in the IR, in the
// order of weft/tensor_addressing.h, so the usual passes fold it and take it apart.
#pragma once

#include "spirv/read/values.h"

namespace weft::spirv {

class TensorLayoutReader {
public:
  TensorLayoutReader(Shader &shader, const Instruction &inst, IdTable &ids, Emitter &emitter,
                     ValueTable &values)
      : shader_(shader), inst_(inst), ids_(ids), emitter_(emitter), builder_(emitter.builder()),
        values_(values) {}

  void read_create();
  void read_layout_change();
  void read_view_change();

  // Each adds the numbers of the value `id` to `operands`, and returns the attributes of its type.
  Attrs append_layout(uint32_t id, Vec<Value> &operands);
  Attrs append_view(uint32_t id, Vec<Value> &operands);

private:
  uint32_t rank_of(const Id &type, uint32_t opcode);
  Vec<Value> numbers_of(uint32_t id, const Id &type);
  Vec<Value> given_numbers(uint32_t count);
  void define_numbers(std::span<const Value> numbers);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
};

} // namespace weft::spirv
