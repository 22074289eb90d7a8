// Opens and closes the constructs around the blocks of a function. structurizer.h has the method.
#include "spirv/read/structurizer.h"

#include <weft/numbers.h>

#include <algorithm>

namespace weft::spirv {

namespace {

// Compilers mostly write cases in order, so the check usually saves the sort.
template <class T> void sort_by(std::span<T> items, auto key) {
  if (!std::ranges::is_sorted(items, {}, key))
    std::ranges::sort(items, {}, key);
}

// Takes a selection or loop control. Flatten and Unroll are both bit 0, and their opposites bit 1.
Attrs control_hint(uint32_t control) {
  return attr::hint((control & 1) != 0   ? Hint::always
                    : (control & 2) != 0 ? Hint::never
                                         : Hint::none);
}

} // namespace

void Structurizer::start() {
  blocks_.clear();
  blocks_.resize_zeroed(graph_.block_count());
  next_ = 0;
}

uint32_t Structurizer::next_block() {
  while (next_ == no_block) {
    if (frames_.empty())
      return no_block;
    next_ = next_region();
  }
  const uint32_t index = std::exchange(next_, no_block);
  if (std::exchange(blocks_[index].emitted, true))
    malformed("a block belongs to two constructs");
  const uint32_t merge_at = graph_.block(index).merge_at;
  if (merge_at != 0 && stream_.opcode_at(merge_at) == spv::OpLoopMerge)
    open_loop(index);
  return index;
}

bool Structurizer::read_branch(uint32_t index) {
  const Block &block = graph_.block(index);
  uint32_t merge = no_block;
  Attrs attrs;
  if (block.merge_at != 0 && stream_.opcode_at(block.merge_at) != spv::OpLoopMerge) {
    stream_.decode(block.merge_at);
    merge = graph_.block_of(inst_.word(0));
    merge = can_claim(merge) ? merge : no_block;
    attrs = control_hint(inst_.word(1));
  }
  stream_.decode(block.terminator_at);
  const uint32_t follower = open_outer_followers(index, merge);
  if (inst_.opcode == spv::OpSwitch) {
    next_ = open_switch(follower, attrs);
  } else if (inst_.opcode == spv::OpBranchConditional && inst_.word(1) != inst_.word(2)) {
    next_ = open_if(follower, attrs);
  } else {
    if (follower != no_block)
      open(builder_.begin_block(), follower);
    if (inst_.opcode != spv::OpBranch && inst_.opcode != spv::OpBranchConditional)
      return false;
    next_ = branch_to(graph_.block_of(inst_.word(inst_.opcode == spv::OpBranch ? 0 : 1)));
  }
  return true;
}

Structurizer::Frame &Structurizer::open(Value construct, uint32_t follower) {
  RegionTracker &regions = values_.regions();
  regions.begin_construct();
  if (follower != no_block)
    claim(follower, Op::exit, construct);
  frames_.push_back({construct, construct, regions.current(), follower});
  regions.open_region();
  return frames_.back();
}

uint32_t Structurizer::close() {
  const Frame frame = frames_.pop_back();
  values_.regions().end_construct(frame.outer_region);
  builder_.end(frame.construct);
  if (frame.follower != no_block)
    return release(frame.follower);
  builder_.emit(Op::unreachable, types::none);
  return no_block;
}

uint32_t Structurizer::branch_to(uint32_t index) {
  const BlockState &target = blocks_[index];
  if (target.jump == Op::fallthrough) {
    Frame &owner = frames_[target.frame];
    if (owner.pending != no_block && owner.pending != index)
      malformed("a case falls through to two others");
    owner.pending = index;
    builder_.jump(Op::fallthrough, owner.opener);
  } else if (target.jump != Op::none) {
    builder_.jump(target.jump, target.construct);
  } else if (target.emitted || graph_.predecessor_count(index) > 1) {
    malformed("the branch to id ", stream_.words()[graph_.block(index).label_at + 1],
              " leaves the structure of its constructs");
  } else {
    return index;
  }
  return no_block;
}

void Structurizer::open_loop(uint32_t index) {
  stream_.decode(graph_.block(index).merge_at);
  const uint32_t merge = graph_.block_of(inst_.word(0));
  const uint32_t continuing = graph_.block_of(inst_.word(1));
  const Value loop = builder_.begin_loop({}, control_hint(inst_.word(2)));
  Frame &frame = open(loop, can_claim(merge) ? merge : no_block);
  frame.header = index;
  if (can_claim(continuing))
    frame.pending = continuing;
  // Without a continue construct of its own, the loop's back edge is its `continue`.
  claim(frame.pending != no_block ? continuing : index, Op::continue_, loop);
}

// The merge block and the joins all follow this block's branch. The earliest of them is returned,
// to follow the branch's own construct. A `block` is opened for each of the others, the latest
// outermost.
uint32_t Structurizer::open_outer_followers(uint32_t index, uint32_t merge) {
  uint32_t inner = no_block;
  const auto add = [&](uint32_t follower) {
    if (inner != no_block)
      open(builder_.begin_block(), inner);
    inner = follower;
  };
  for (uint32_t join = graph_.first_join(index); join != no_block; join = graph_.next_join(join)) {
    if (merge != no_block && graph_.postorder(merge) < graph_.postorder(join))
      add(std::exchange(merge, no_block));
    add(join);
  }
  if (merge != no_block)
    add(merge);
  return inner;
}

Value Structurizer::begin_checked(Op op, Attrs attrs) {
  return emitter_.check(builder_.begin(op, types::none, {values_.operand(0)}, attrs));
}

uint32_t Structurizer::open_if(uint32_t follower, Attrs attrs) {
  const uint32_t if_true = graph_.block_of(inst_.word(1));
  const uint32_t if_false = graph_.block_of(inst_.word(2));
  const Value branch = begin_checked(Op::if_, attrs);
  if (follower != no_block || (!is_claimed(if_true) && !is_claimed(if_false))) {
    open(branch, follower).pending = if_false;
    return branch_to(if_true);
  }
  // A conditional break or continue: one arm jumps, and the other continues after the `if`.
  values_.regions().check_nesting(1);
  const bool true_jumps = blocks_[if_true].jump == Op::exit ||
                          (is_claimed(if_true) && blocks_[if_false].jump != Op::exit);
  if (true_jumps)
    branch_to(if_true);
  else
    builder_.exit(branch);
  builder_.begin_else(branch);
  if (true_jumps)
    builder_.exit(branch);
  else
    branch_to(if_false);
  builder_.end(branch);
  return branch_to(true_jumps ? if_false : if_true);
}

// Finds or adds the case of the innermost switch that starts at this label.
uint32_t Structurizer::case_for(uint32_t label, Value construct) {
  const uint32_t index = graph_.block_of(label);
  BlockState &block = blocks_[index];
  if (block.case_index >= frames_.back().first_case && block.case_index < cases_.size() &&
      cases_[block.case_index].block == index)
    return block.case_index;
  block.case_index = cases_.size();
  cases_.push_back({index, 0, 0, false, !can_claim(index), false});
  if (can_claim(index)) {
    claim(index, Op::fallthrough, construct);
    block.frame = frames_.size() - 1;
  }
  return block.case_index;
}

uint32_t Structurizer::open_switch(uint32_t follower, Attrs attrs) {
  const Value construct = begin_checked(Op::switch_, attrs);
  const Type type = shader_.type(shader_.operand(construct, 0));
  Frame &frame = open(construct, follower);
  frame.first_case = frame.next_case = cases_.size();
  frame.first_label = labels_.size();
  const uint32_t wide = graph_.literal_words(inst_.word(0)) - 1;
  for (uint32_t i = 2; i < inst_.operand_count; i += 2 + wide) {
    const uint64_t bits = inst_.word(i) | (wide != 0 ? uint64_t{inst_.word(i + 1)} << 32 : 0);
    labels_.push_back(
        {bits & width_mask(type.width()), case_for(inst_.word(i + 1 + wide), construct)});
  }
  const uint32_t fallback = case_for(inst_.word(1), construct);
  cases_[fallback].is_default = true;

  const std::span labels(labels_.begin() + frame.first_label, labels_.end());
  sort_by(labels, &CaseLabel::bits);
  if (std::ranges::adjacent_find(labels, {}, &CaseLabel::bits) != labels.end())
    malformed("two cases have the same literal");
  sort_by(labels, [](const CaseLabel &label) { return std::pair(label.case_index, label.bits); });
  for (uint32_t i = labels_.size(); i-- > frame.first_label;) {
    Case &owner = cases_[labels_[i].case_index];
    owner.first_label = i;
    ++owner.label_count;
  }
  return no_block;
}

// Picks the case that was just fallen into, or else the first one that no other case falls into.
Structurizer::Case *Structurizer::pick_case(Frame &frame) {
  if (frame.pending != no_block) {
    const uint32_t target = std::exchange(frame.pending, no_block);
    Case *found = &cases_[std::min(blocks_[target].case_index, cases_.size() - 1)];
    if (found->block != target || found->is_jump) { // a nested switch has overwritten case_index
      shader_.charge_budget(cases_.size() - frame.first_case);
      found = std::find_if(cases_.begin() + frame.first_case, cases_.end(),
                           [&](const Case &candidate) { return candidate.block == target; });
    }
    return found;
  }
  for (; frame.next_case < cases_.size(); ++frame.next_case) {
    Case &candidate = cases_[frame.next_case];
    if (!candidate.done && (candidate.is_jump || graph_.predecessor_count(candidate.block) == 1))
      return &candidate;
  }
  return nullptr;
}

uint32_t Structurizer::next_case(Frame &frame) {
  Case *const next = pick_case(frame);
  if (next == nullptr) {
    if (!std::all_of(cases_.begin() + frame.first_case, cases_.end(),
                     [](const Case &c) { return c.done; }))
      malformed("a case is entered from outside its switch");
    cases_.truncate(frame.first_case);
    labels_.truncate(frame.first_label);
    return close();
  }
  Vec<Value> constants(shader_.context());
  for (const CaseLabel &label : labels_.from(next->first_label).first(next->label_count))
    constants.push_back(
        shader_.constant(shader_.type(shader_.operand(frame.construct, 0)), label.bits));
  frame.opener = builder_.begin_case(frame.opener, constants, next->is_default);
  values_.regions().open_region();
  next->done = true;
  return next->is_jump ? branch_to(next->block) : release(next->block);
}

// Moves on from a region that has its terminator, to the next label or the end of its construct.
uint32_t Structurizer::next_region() {
  Frame &frame = frames_.back();
  values_.regions().close_region();
  const Op opener = shader_.op(frame.opener);
  if (opener == Op::switch_ || opener == Op::case_)
    return next_case(frame);
  if (opener == Op::continuing)
    release(frame.header);
  if (opener != Op::if_ && opener != Op::loop)
    return close();

  frame.opener = builder_.place(shader_.next_label(frame.construct));
  values_.regions().open_region();
  if (opener == Op::if_)
    return branch_to(frame.pending);
  claim(frame.header, Op::repeat, frame.construct);
  return frame.pending != no_block ? release(frame.pending) : branch_to(frame.header);
}

} // namespace weft::spirv
