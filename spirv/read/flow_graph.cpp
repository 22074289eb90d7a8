// Works out which blocks can be reached, and where arms join without a merge instruction.
#include "spirv/read/reader.h"
#include "support/forest.h"

namespace weft::spirv {

uint32_t Reader::block_of(uint32_t label) {
  const uint32_t index = expect(label, IdKind::label, "a label").data;
  if (index < function_->first_block || index >= function_->end_block)
    refuse_id(label, "a label of this function");
  return index;
}

// A switch's literals are as wide as its selector, which has not been read yet.
uint32_t Reader::literal_words(uint32_t selector) {
  if (!has_64_bit_integers_)
    return 1;
  if (!std::exchange(results_indexed_, true)) {
    const uint32_t end = blocks_[function_->end_block - 1].terminator_at;
    for (uint32_t at = function_->at; at < end; at += words_[at] >> 16) {
      if (opcode_info(opcode_at(at)).has_type && words_[at] >> 16 > 2 &&
          ids_[words_[at + 2]].kind == IdKind::undefined)
        ids_[words_[at + 2]].at = at;
    }
  }
  const Id &id = ids_[selector];
  if (id.at == 0 || !opcode_info(opcode_at(id.at)).has_type)
    refuse_id(selector, "a value");
  const Type selector_type = type(word_of(id, 1));
  return selector_type.is_integer() && selector_type.width() == 64 ? 2 : 1;
}

void Reader::list_edges(uint32_t index) {
  Block &block = blocks_[index];
  block.entered = true;
  block.first_edge = edges_.size();
  if (block.merge_at != 0) {
    decode(block.merge_at);
    blocks_[block_of(word(0))].declared = true;
    if (opcode_ == spv::OpLoopMerge && block_of(word(1)) != index)
      blocks_[block_of(word(1))].declared = true;
  }
  decode(block.terminator_at);
  const auto add = [&](uint32_t label) {
    const uint32_t target = block_of(label);
    blocks_[target].declared |= opcode_ == spv::OpSwitch && block.merge_at != 0;
    if (std::exchange(blocks_[target].counted_from, index + 1) != index + 1)
      edges_.push_back(target);
  };
  if (opcode_ == spv::OpBranch) {
    add(word(0));
  } else if (opcode_ == spv::OpBranchConditional) {
    add(word(1));
    add(word(2));
  } else if (opcode_ == spv::OpSwitch) {
    const uint32_t step = literal_words(word(0)) + 1;
    if ((operand_count_ - 2) % step != 0)
      malformed("its literals do not have the selector's width");
    for (uint32_t i = 1; i < operand_count_; i += step)
      add(operands_[i]);
  }
  block.edge_count = edges_.size() - block.first_edge;
}

void Reader::analyze_edges(const Function &function) {
  struct Step {
    uint32_t block;
    uint32_t edges_taken;
  };
  Vec<Step> path(context_);
  Vec<uint32_t> postorder(context_);
  edges_.clear();
  list_edges(function.first_block);
  path.push_back({function.first_block, 0});
  while (!path.empty()) {
    Step &step = path.back();
    Block &block = blocks_[step.block];
    if (step.edges_taken == block.edge_count) {
      postorder.push_back(path.pop_back().block);
      block.finished = postorder.size();
      continue;
    }
    const uint32_t index = edges_[block.first_edge + step.edges_taken++];
    Block &target = blocks_[index];
    if (target.entered && target.finished == 0) {
      at_ = block.terminator_at;
      if (target.merge_at == 0 || opcode_at(target.merge_at) != spv::OpLoopMerge)
        malformed("it branches back to a block that has no OpLoopMerge");
      continue;
    }
    ++target.predecessors;
    if (!target.entered) {
      list_edges(index);
      path.push_back({index, 0});
    }
  }
  for (const uint32_t index : postorder) {
    if (blocks_[index].predecessors > 1 && !blocks_[index].declared)
      return find_joins(postorder);
  }
}

// Each such join goes after a `block` that opens at its immediate dominator's branch. The dominator
// of a block is the nearest one that its predecessors share, and reverse postorder has those ready.
void Reader::find_joins(std::span<const uint32_t> postorder) {
  Forest<uint32_t> tree(context_);
  for (size_t i = postorder.size(); i-- > 0;) {
    const uint32_t index = postorder[i];
    Block &block = blocks_[index];
    if (block.predecessors > 1 && !block.declared) // listed last first, as their blocks must open
      block.next_join = std::exchange(blocks_[tree[block.dominator]].first_join, index + 1);
    const uint32_t node = tree.add(block.dominator, index);
    for (const uint32_t edge : edges_.from(block.first_edge).first(block.edge_count)) {
      Block &target = blocks_[edge];
      if (target.finished < block.finished)
        target.dominator =
            target.dominator == 0 ? node : tree.common_ancestor(target.dominator, node);
    }
  }
}

} // namespace weft::spirv
