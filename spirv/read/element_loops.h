// Reads the cooperative matrix instructions that may call a function for each element.
//
//   %r = OpCooperativeMatrixReduceNV %m Row %f    ->    cmat_begin_reduce %m, undef along=rows
//                                                       while (cmat_proceed)
//                                                         cmat_yield @f(cmat_argument...)
//                                                       %r = cmat_result
//
// The call is an ordinary one, so it is inlined, and every pass works on the function's code.
#pragma once

#include "spirv/read/functions.h"
#include "spirv/read/memory.h"
#include "spirv/read/tensor_layouts.h"

namespace weft::spirv {

class ElementLoopReader {
public:
  ElementLoopReader(Shader &shader, const Instruction &inst, IdTable &ids, Emitter &emitter,
                    ValueTable &values, MemoryReader &memory, TensorLayoutReader &layouts,
                    const FunctionBuilder &functions)
      : shader_(shader), inst_(inst), ids_(ids), emitter_(emitter), builder_(emitter.builder()),
        values_(values), memory_(memory), layouts_(layouts), functions_(functions) {}

  void read_map();
  void read_reduce();
  void read_tensor_access();

private:
  template <class MakeArguments> void emit_loop(uint32_t function_id, MakeArguments make_arguments);
  Value argument(uint32_t index, Type type);
  Type parameter_type(uint32_t function_id, uint32_t index) const;
  Value block_pointer(uint32_t function_id);

  Shader &shader_;
  const Instruction &inst_;
  IdTable &ids_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
  MemoryReader &memory_;
  TensorLayoutReader &layouts_;
  const FunctionBuilder &functions_;
};

} // namespace weft::spirv
