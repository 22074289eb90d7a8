// Turns each phi into a local, which promote_locals() later makes a param or a result of a
// construct.
//
// Each predecessor stores the local just before its terminator, whichever way that branches, and
// the phi loads it. A block's loads all come before its stores, so phis that swap values stay
// correct.
#pragma once

#include "spirv/read/decorations.h"
#include "spirv/read/flow_graph.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"

#include <weft/builder.h>

namespace weft::spirv {

class PhiReader {
public:
  PhiReader(Shader &shader, InstructionStream &stream, const DecorationTable &decorations,
            Builder &builder, ValueTable &values, const FlowGraph &graph)
      : shader_(shader), stream_(stream), inst_(stream.current()), decorations_(decorations),
        builder_(builder), values_(values), graph_(graph), inputs_(shader.context()),
        first_input_(shader.context()) {}

  // Makes the locals for the phis at these word offsets, which are those of the graph's function.
  void prepare(std::span<const uint32_t> phis);
  void read_phi();
  // Emits the stores for the phis that list `block` as a predecessor.
  void store_inputs(uint32_t block);

private:
  struct Input {
    uint32_t phi_at;
    uint32_t id;
    Value variable;
    uint32_t next; // of the same predecessor, or 0
  };

  Shader &shader_;
  InstructionStream &stream_;
  const Instruction &inst_;
  const DecorationTable &decorations_;
  Builder &builder_;
  ValueTable &values_;
  const FlowGraph &graph_;

  Vec<Input> inputs_;         // [0] is unused
  Vec<uint32_t> first_input_; // by block
};

} // namespace weft::spirv
