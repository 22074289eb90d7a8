// Turns the IR's constructs and jumps into SPIR-V's blocks, branches and phis.
#pragma once

#include "spirv/write/pointers.h"

namespace weft::spirv::write {

// The shader's jumps must be legal under ExitPolicy::spirv.
class ControlFlow {
public:
  ControlFlow(const Shader &shader, Types &types, Code &code, Values &values, Pointers &pointers);

  // Starts the first block, after the function's header.
  void begin_function(Value function);
  // Writes any other instruction with Trait::structure. It may deal with some that follow as well,
  // and returns the last one that it has dealt with.
  Value write(Value v);

private:
  // A branch that has been written. Edges are counted from 1, and 0 ends a list.
  struct Edge {
    Id from;
    uint32_t first_argument; // in arguments_
    uint32_t previous;       // the edge before it to the same target
  };
  // The block that a label of the IR starts.
  struct Target {
    Id label;
    uint32_t last_edge;
  };
  // A function or a construct that encloses the current instruction.
  struct Frame {
    Value construct;
    bool has_no_merge = false; // an `if` that is written as a conditional break or continue
    // The rest are for a loop. Positions are those of Code::position().
    Id header = 0;
    uint32_t first_argument = 0;   // in arguments_, the initial values of its params
    uint32_t first_phi = 0;        // the position of the header's first phi
    uint32_t continue_operand = 0; // the position of OpLoopMerge's continue target; 0 until written
  };

  // Blocks and edges.
  void begin_block(Id label);
  void branch(spv::Op opcode, WordList operands);
  Id label_of(Value target);
  Id add_edge(Value target, Operands arguments);
  Id add_edge(Value jump);
  void add_back_edge(const Frame &loop, std::span<const Id> arguments);
  void record_pointer_arguments(Value target, Operands arguments);
  void enter(Value target);
  void write_phis(Value target);
  void write_loop_merge();
  void leave_loop_header();

  // The instructions of the IR.
  Value write_if(Value v);
  void write_selection(Value v);
  void write_switch(Value v);
  void write_block(Value v);
  void write_loop(Value v);
  void write_continuing(Value v);
  void write_end(Value v);
  void write_jump(Value v);
  void write_terminator(Value v);
  bool can_continue_in_place(Value jump) const;
  bool is_break_or_continue(Value arm) const;

  const Shader &shader_;
  Types &types_;
  Code &code_;
  Values &values_;
  Pointers &pointers_;
  ValueMap<Target> targets_;
  Vec<Edge> edges_;
  Vec<Id> arguments_;
  Vec<Frame> frames_;
  bool in_merge_block_ = false;
  uint32_t open_header_ = 0; // the frame, from 1, of a loop whose OpLoopMerge is still to come
};

} // namespace weft::spirv::write
