// Turns a function's control-flow graph into nested regions.
//
//   %head: OpSelectionMerge %merge                 if @if %c {
//          OpBranchConditional %c %then %merge       ...
//   %then: ...                               ->      exit @if
//          OpBranch %merge                         } else { exit @if }
//   %merge: ...                                    ...
//
// It keeps a stack of open constructs in place of recursion. An open construct claims the blocks
// that come after its labels: its merge block, its continue target, its cases. A branch to a
// claimed block becomes a jump that names the construct, and a branch to any other block continues
// the current region. A join without a merge instruction is placed after a `block` that opens at
// the branch of its immediate dominator.
//
// The structurizer chooses the order of the blocks, and its caller reads their bodies.
#pragma once

#include "spirv/read/emitter.h"
#include "spirv/read/flow_graph.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/values.h"

namespace weft::spirv {

class Structurizer {
public:
  Structurizer(Shader &shader, InstructionStream &stream, Emitter &emitter, ValueTable &values,
               const FlowGraph &graph)
      : shader_(shader), stream_(stream), inst_(stream.current()), emitter_(emitter),
        builder_(emitter.builder()), values_(values), graph_(graph), blocks_(shader.context()),
        frames_(shader.context()), cases_(shader.context()), labels_(shader.context()) {}

  // Starts on the function that the graph has analyzed.
  void start();
  // Opens the regions for the next block and returns its index, or no_block at the function's end.
  uint32_t next_block();
  // Reads that block's terminator, after its body. For one that is not a branch it returns false,
  // and leaves it as the current instruction for the caller to read.
  bool read_branch(uint32_t index);

private:
  // An open construct.
  struct Frame {
    Value construct;
    Value opener; // of its current region
    uint32_t outer_region;
    uint32_t follower; // the block after its end
    // An if's else block, a loop's continue target, or the case that a switch has just fallen into.
    uint32_t pending = no_block;
    uint32_t header = no_block; // of a loop
    uint32_t first_case = 0;    // these three are a switch's places in cases_ and labels_
    uint32_t next_case = 0;
    uint32_t first_label = 0;
  };

  struct BlockState {
    bool emitted;
    // While the block is claimed, a branch to it is this jump, which names this construct.
    Op jump;
    Value construct;
    uint32_t frame;      // of a case: its switch's frame
    uint32_t case_index; // of a switch's target: its place in cases_
  };

  struct Case {
    uint32_t block;
    uint32_t first_label;
    uint32_t label_count;
    bool is_default;
    bool is_jump; // its block belongs to an outer construct, or is the merge block
    bool done;
  };

  struct CaseLabel {
    uint64_t bits;
    uint32_t case_index;
  };

  bool is_claimed(uint32_t index) const { return blocks_[index].jump != Op::none; }
  bool can_claim(uint32_t index) const {
    return !is_claimed(index) && graph_.is_reachable(index) && !blocks_[index].emitted;
  }
  void claim(uint32_t index, Op jump, Value construct) {
    blocks_[index].jump = jump;
    blocks_[index].construct = construct;
  }
  uint32_t release(uint32_t index) {
    blocks_[index].jump = Op::none;
    return index;
  }

  Frame &open(Value construct, uint32_t follower);
  void open_loop(uint32_t index);
  uint32_t open_outer_followers(uint32_t index, uint32_t merge);
  Value begin_checked(Op op, Attrs attrs);
  uint32_t case_for(uint32_t label, Value construct);
  Case *pick_case(Frame &frame);

  // Each of these returns the block that comes next in the current region, or no_block once that
  // region has its terminator.
  uint32_t branch_to(uint32_t index);
  uint32_t open_if(uint32_t follower, Attrs attrs);
  uint32_t open_switch(uint32_t follower, Attrs attrs);
  uint32_t next_case(Frame &frame);
  uint32_t next_region();
  uint32_t close();

  Shader &shader_;
  InstructionStream &stream_;
  const Instruction &inst_;
  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
  const FlowGraph &graph_;

  uint32_t next_ = no_block; // the block that comes next in the current region
  Vec<BlockState> blocks_;
  Vec<Frame> frames_;
  Vec<Case> cases_;       // of all open switches
  Vec<CaseLabel> labels_; // likewise
};

} // namespace weft::spirv
