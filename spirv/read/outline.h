// The outline of a module: where its functions, blocks, calls and phis are. It is made in one quick
// scan, so that functions and blocks can then be read in any order.
#pragma once

#include "spirv/read/instruction_stream.h"

namespace weft::spirv {

// Word offsets of a block's instructions.
struct Block {
  uint32_t label_at;
  uint32_t merge_at; // 0 where the block is not the header of a construct
  uint32_t terminator_at;
};

// An instruction that names a function.
struct Call {
  uint32_t at;
  uint32_t function_id;
};

struct Function {
  uint32_t at = 0; // the word offset of its OpFunction
  // Ranges of the outline's lists.
  uint32_t first_block = 0;
  uint32_t end_block = 0;
  uint32_t first_call = 0;
  uint32_t end_call = 0;
  uint32_t first_phi = 0;
  uint32_t end_phi = 0;
};

class ModuleOutline {
public:
  ModuleOutline(Context &context, InstructionStream &stream)
      : stream_(stream), functions_(context), blocks_(context), calls_(context), phis_(context) {}

  // Scans the function whose OpFunction is the current instruction, and returns the offset after
  // it.
  uint32_t add_function();

  std::span<const Function> functions() const { return functions_; }
  std::span<const Block> blocks(const Function &function) const {
    return {blocks_.data() + function.first_block, function.end_block - function.first_block};
  }
  std::span<const Call> calls(const Function &function) const {
    return {calls_.data() + function.first_call, function.end_call - function.first_call};
  }
  // The word offsets of its OpPhi instructions.
  std::span<const uint32_t> phis(const Function &function) const {
    return {phis_.data() + function.first_phi, function.end_phi - function.first_phi};
  }

private:
  InstructionStream &stream_;

  Vec<Function> functions_;
  Vec<Block> blocks_;
  Vec<Call> calls_;
  Vec<uint32_t> phis_;
};

} // namespace weft::spirv
