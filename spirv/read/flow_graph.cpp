// Builds the graph by a depth-first search from the first block, and finds dominators if it has
// joins.
#include "spirv/read/flow_graph.h"

#include "support/forest.h"

namespace weft::spirv {

void FlowGraph::analyze(const Function &function) {
  function_ = &function;
  blocks_ = outline_.blocks(function);
  nodes_.clear();
  nodes_.resize_zeroed(blocks_.size());
  edges_.clear();
  results_located_ = false;

  struct Step {
    uint32_t block;
    uint32_t edges_taken;
  };
  Vec<Step> path(nodes_.context());
  Vec<uint32_t> postorder(nodes_.context());
  visit(0);
  path.push_back({0, 0});
  while (!path.empty()) {
    Step &step = path.back();
    Node &node = nodes_[step.block];
    if (step.edges_taken == node.edge_count) {
      postorder.push_back(path.pop_back().block);
      node.postorder = postorder.size();
      continue;
    }
    const uint32_t index = edges_[node.first_edge + step.edges_taken++];
    Node &target = nodes_[index];
    if (target.visited && target.postorder == 0) { // a back edge
      stream_.set_position(blocks_[step.block].terminator_at);
      const uint32_t merge_at = blocks_[index].merge_at;
      if (merge_at == 0 || stream_.opcode_at(merge_at) != spv::OpLoopMerge)
        malformed("it branches back to a block that has no OpLoopMerge");
      continue;
    }
    ++target.predecessors;
    if (!target.visited) {
      visit(index);
      path.push_back({index, 0});
    }
  }
  for (const uint32_t index : postorder) {
    if (nodes_[index].is_join())
      return find_joins(postorder);
  }
}

// Lists the block's successors, and marks the blocks that its merge instruction declares.
void FlowGraph::visit(uint32_t index) {
  const Block &block = blocks_[index];
  Node &node = nodes_[index];
  node.visited = true;
  node.first_edge = edges_.size();
  if (block.merge_at != 0) {
    stream_.decode(block.merge_at);
    nodes_[block_of(inst_.word(0))].is_declared = true;
    if (inst_.opcode == spv::OpLoopMerge && block_of(inst_.word(1)) != index)
      nodes_[block_of(inst_.word(1))].is_declared = true;
  }
  stream_.decode(block.terminator_at);
  const auto add_edge = [&](uint32_t label) {
    const uint32_t target = block_of(label);
    nodes_[target].is_declared |= inst_.opcode == spv::OpSwitch && block.merge_at != 0;
    if (std::exchange(nodes_[target].last_predecessor, index + 1) != index + 1)
      edges_.push_back(target);
  };
  if (inst_.opcode == spv::OpBranch) {
    add_edge(inst_.word(0));
  } else if (inst_.opcode == spv::OpBranchConditional) {
    add_edge(inst_.word(1));
    add_edge(inst_.word(2));
  } else if (inst_.opcode == spv::OpSwitch) {
    if (types_.has_64_bit_integers() && !std::exchange(results_located_, true))
      locate_results();
    const uint32_t step = literal_words(inst_.word(0)) + 1;
    if ((inst_.operand_count - 2) % step != 0)
      malformed("its literals do not have the selector's width");
    for (uint32_t i = 1; i < inst_.operand_count; i += step)
      add_edge(inst_.operands[i]);
  }
  node.edge_count = edges_.size() - node.first_edge;
}

// A block's immediate dominator is the nearest common ancestor of its predecessors in the dominator
// tree. Leaving out back edges, reverse postorder has them all in the tree before the block itself.
void FlowGraph::find_joins(std::span<const uint32_t> postorder) {
  Forest<uint32_t> tree(nodes_.context());
  for (size_t i = postorder.size(); i-- > 0;) {
    const uint32_t index = postorder[i];
    Node &node = nodes_[index];
    if (node.is_join())
      node.next_join = std::exchange(nodes_[tree[node.dominator]].first_join, index + 1);
    const uint32_t in_tree = tree.add(node.dominator, index);
    for (const uint32_t edge : edges_.from(node.first_edge).first(node.edge_count)) {
      Node &target = nodes_[edge];
      if (target.postorder < node.postorder)
        target.dominator =
            target.dominator == 0 ? in_tree : tree.common_ancestor(target.dominator, in_tree);
    }
  }
}

// A switch's literals are as wide as its selector, which has not been read yet. This records where
// each result of the function is defined, so that literal_words() can find the selector's type.
void FlowGraph::locate_results() {
  const std::span<const uint32_t> words = stream_.words();
  const uint32_t end = blocks_.back().terminator_at;
  for (uint32_t at = function_->at; at < end; at = stream_.offset_after(at)) {
    if (opcode_info(opcode_of(words[at])).has_type() && words[at] >> 16 > 2 &&
        ids_[words[at + 2]].kind == IdKind::undefined)
      ids_[words[at + 2]].at = at;
  }
}

uint32_t FlowGraph::literal_words(uint32_t selector) const {
  if (!types_.has_64_bit_integers())
    return 1;
  const Id &id = ids_[selector];
  if (id.at == 0 || !opcode_info(ids_.defining_opcode(id)).has_type())
    ids_.refuse(selector, "a value");
  const Type type = ids_.type(ids_.word_of(id, 1));
  return type.is_integer() && type.width() == 64 ? 2 : 1;
}

} // namespace weft::spirv
