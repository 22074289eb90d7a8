// The control-flow graph of one function: which blocks can be reached, and where the arms of a
// branch join without a merge instruction. Blocks are numbered from 0 within the function.
#pragma once

#include "spirv/read/ids.h"
#include "spirv/read/instruction_stream.h"
#include "spirv/read/outline.h"
#include "spirv/read/types.h"

namespace weft::spirv {

inline constexpr uint32_t no_block = UINT32_MAX;

class FlowGraph {
public:
  FlowGraph(Context &context, InstructionStream &stream, IdTable &ids, const TypeReader &types,
            const ModuleOutline &outline)
      : stream_(stream), inst_(stream.current()), ids_(ids), types_(types), outline_(outline),
        nodes_(context), edges_(context) {}

  // Replaces the graph with that of `function`.
  void analyze(const Function &function);

  uint32_t block_count() const { return nodes_.size(); }
  const Block &block(uint32_t index) const { return blocks_[index]; }
  // Refuses an id that is not a label of this function.
  uint32_t block_of(uint32_t label) const {
    const uint32_t index =
        ids_.expect(label, IdKind::label, "a label").data - function_->first_block;
    if (index >= blocks_.size())
      ids_.refuse(label, "a label of this function");
    return index;
  }

  bool is_reachable(uint32_t index) const { return nodes_[index].postorder != 0; }
  uint32_t postorder(uint32_t index) const { return nodes_[index].postorder; }
  // Counts the distinct, reachable predecessors, without back edges.
  uint32_t predecessor_count(uint32_t index) const { return nodes_[index].predecessors; }

  // A join is a block with several predecessors that is not a merge block, a continue target or a
  // case. These list the joins that a block immediately dominates, in postorder, and end in
  // no_block.
  uint32_t first_join(uint32_t dominator) const { return nodes_[dominator].first_join - 1; }
  uint32_t next_join(uint32_t join) const { return nodes_[join].next_join - 1; }

  // How many words each literal takes in an OpSwitch on this selector.
  uint32_t literal_words(uint32_t selector) const;

private:
  // Fields that name a block hold its index plus 1, so that a new node is all zeros.
  struct Node {
    uint32_t first_edge;
    uint32_t edge_count;
    uint32_t predecessors;
    uint32_t last_predecessor; // keeps a block from listing this successor twice
    uint32_t postorder;        // from 1; 0 until the search has finished with it
    uint32_t dominator;        // a node of the tree that find_joins() builds
    uint32_t first_join;
    uint32_t next_join;
    bool visited;
    bool is_declared; // it is a merge block, a continue target or a case

    bool is_join() const { return predecessors > 1 && !is_declared; }
  };

  void visit(uint32_t index);
  void find_joins(std::span<const uint32_t> postorder);
  void locate_results();

  InstructionStream &stream_;
  const Instruction &inst_;
  IdTable &ids_;
  const TypeReader &types_;
  const ModuleOutline &outline_;

  const Function *function_ = nullptr;
  std::span<const Block> blocks_;
  Vec<Node> nodes_;
  Vec<uint32_t> edges_; // the successors of each node in turn
  bool results_located_ = false;
};

} // namespace weft::spirv
