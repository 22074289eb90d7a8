// Turns a function's blocks into regions, with a stack of open constructs in place of recursion.
//
// An open construct claims the blocks that lie after its labels: its merge block, its continue
// target, its cases. A branch to a claimed block is a jump that names the construct; a branch to
// any other block goes on in the current region.
#include "spirv/read/reader.h"

#include <weft/numbers.h>

#include <algorithm>

namespace weft::spirv {

class Structurizer {
public:
  explicit Structurizer(Reader &reader)
      : reader_(reader), builder_(reader.builder_), blocks_(reader.blocks_),
        frames_(reader.context_), cases_(reader.context_), labels_(reader.context_) {}

  void run(uint32_t first_block) {
    for (uint32_t next = first_block; next != no_block || !frames_.empty();)
      next = next != no_block ? emit_block(next) : next_region();
  }

private:
  // Each of the functions below returns the block that comes next in the current region, or
  // no_block once that region has its terminator.

  struct Frame {
    Value construct;
    Value opener; // of its current region
    uint32_t outer_region;
    uint32_t follower; // the block after its end
    uint32_t second =
        no_block; // an if's else block, a loop's continue target, or the case fallen into
    uint32_t header = no_block;
    uint32_t first_case = 0;
    uint32_t next_case = 0;
    uint32_t first_label = 0;
  };

  struct Case {
    uint32_t block;
    uint32_t first_label;
    uint32_t label_count;
    bool is_default;
    bool is_jump; // its block belongs to an outer construct, or is the merge
    bool done;
  };

  struct Label {
    uint64_t bits;
    uint32_t case_index;
  };

  // Compilers mostly write cases in order.
  static void sort_by(std::span<Label> labels, auto key) {
    if (!std::ranges::is_sorted(labels, {}, key))
      std::ranges::sort(labels, {}, key);
  }

  static Attrs hint(uint32_t control) {
    // Flatten and Unroll are both bit 0, and their opposites bit 1.
    return attr::hint((control & 1) != 0   ? Hint::always
                      : (control & 2) != 0 ? Hint::never
                                           : Hint::none);
  }

  bool is_claimed(uint32_t index) const { return blocks_[index].jump != Op::none; }
  bool can_claim(uint32_t index) const {
    return !is_claimed(index) && blocks_[index].finished != 0 && !blocks_[index].emitted;
  }
  void claim(uint32_t index, Op jump, Value construct) {
    blocks_[index].jump = jump;
    blocks_[index].construct = construct;
  }
  uint32_t release(uint32_t index) {
    blocks_[index].jump = Op::none;
    return index;
  }

  Frame &open(Value construct, uint32_t follower) {
    const uint32_t limit = reader_.context_.limits.nesting;
    if (frames_.size() >= limit)
      over_limit(limit, "nested constructs", "nesting");
    if (follower != no_block)
      claim(follower, Op::exit, construct);
    frames_.push_back({construct, construct, reader_.region_, follower});
    reader_.nesting_ = frames_.size();
    reader_.open_region();
    return frames_.back();
  }

  uint32_t close() {
    const Frame frame = frames_.pop_back();
    reader_.nesting_ = frames_.size();
    reader_.region_ = frame.outer_region;
    builder_.end(frame.construct);
    if (frame.follower != no_block)
      return release(frame.follower);
    builder_.emit(Op::unreachable, types::none);
    return no_block;
  }

  uint32_t branch_to(uint32_t index) {
    const Block &target = blocks_[index];
    if (target.jump == Op::fallthrough) {
      Frame &owner = frames_[target.frame];
      if (owner.second != no_block && owner.second != index)
        malformed("a case falls through to two others");
      owner.second = index;
      builder_.jump(Op::fallthrough, owner.opener);
    } else if (target.jump != Op::none) {
      builder_.jump(target.jump, target.construct);
    } else if (target.emitted || target.predecessors > 1) {
      malformed("the branch to id ", reader_.words_[target.label_at + 1],
                " leaves the structure of its constructs");
    } else {
      return index;
    }
    return no_block;
  }

  void open_loop(uint32_t index) {
    reader_.decode(blocks_[index].merge_at);
    const uint32_t merge = reader_.block_of(reader_.word(0));
    const uint32_t continuing = reader_.block_of(reader_.word(1));
    const Value loop = builder_.begin_loop({}, hint(reader_.word(2)));
    Frame &frame = open(loop, can_claim(merge) ? merge : no_block);
    frame.header = index;
    if (can_claim(continuing))
      frame.second = continuing;
    // Without a continue construct of its own, the loop's back edge is its `continue`.
    claim(frame.second != no_block ? continuing : index, Op::continue_, loop);
  }

  uint32_t emit_block(uint32_t index) {
    Block &block = blocks_[index];
    if (std::exchange(block.emitted, true))
      malformed("a block belongs to two constructs");
    const bool is_loop =
        block.merge_at != 0 && reader_.opcode_at(block.merge_at) == spv::OpLoopMerge;
    if (is_loop)
      open_loop(index);
    reader_.read_block(block);

    uint32_t merge = no_block;
    Attrs attrs;
    if (block.merge_at != 0 && !is_loop) {
      reader_.decode(block.merge_at);
      merge = reader_.block_of(reader_.word(0));
      merge = can_claim(merge) ? merge : no_block;
      attrs = hint(reader_.word(1));
    }
    const OpcodeInfo &info = reader_.decode(block.terminator_at);
    const uint32_t follower = open_outer_followers(block, merge);
    if (reader_.opcode_ == spv::OpSwitch)
      return open_switch(follower, attrs);
    if (reader_.opcode_ == spv::OpBranchConditional && reader_.word(1) != reader_.word(2))
      return open_if(follower, attrs);
    if (follower != no_block)
      open(builder_.begin_block(), follower);
    if (reader_.opcode_ == spv::OpBranch || reader_.opcode_ == spv::OpBranchConditional)
      return branch_to(reader_.block_of(reader_.word(reader_.opcode_ == spv::OpBranch ? 0 : 1)));
    reader_.dispatch(info);
    return no_block;
  }

  // Of the merge block and the joins that follow this branch, all but the first get a `block`
  // each. The first is returned, to follow the branch's own construct.
  uint32_t open_outer_followers(const Block &block, uint32_t merge) {
    uint32_t inner = no_block;
    const auto add = [&](uint32_t follower) {
      if (inner != no_block)
        open(builder_.begin_block(), inner);
      inner = follower;
    };
    for (uint32_t join = block.first_join; join != 0; join = blocks_[join - 1].next_join) {
      if (merge != no_block && blocks_[merge].finished < blocks_[join - 1].finished)
        add(std::exchange(merge, no_block));
      add(join - 1);
    }
    if (merge != no_block)
      add(merge);
    return inner;
  }

  Value begin_checked(Op op, Attrs attrs) {
    const Value construct = builder_.begin(op, types::none, {reader_.operand(0)}, attrs);
    check_types(reader_.shader_, construct);
    return construct;
  }

  uint32_t open_if(uint32_t follower, Attrs attrs) {
    const uint32_t if_true = reader_.block_of(reader_.word(1));
    const uint32_t if_false = reader_.block_of(reader_.word(2));
    const Value branch = begin_checked(Op::if_, attrs);
    if (follower != no_block || (!is_claimed(if_true) && !is_claimed(if_false))) {
      open(branch, follower).second = if_false;
      return branch_to(if_true);
    }
    // A conditional break or continue: one arm jumps, and the other goes on after the `if`.
    if (frames_.size() >= reader_.context_.limits.nesting)
      over_limit(reader_.context_.limits.nesting, "nested constructs", "nesting");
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

  uint32_t case_for(uint32_t label, Value construct) {
    const uint32_t index = reader_.block_of(label);
    Block &block = blocks_[index];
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

  uint32_t open_switch(uint32_t follower, Attrs attrs) {
    const Value construct = begin_checked(Op::switch_, attrs);
    const Type type = reader_.shader_.type(reader_.shader_.operand(construct, 0));
    Frame &frame = open(construct, follower);
    frame.first_case = frame.next_case = cases_.size();
    frame.first_label = labels_.size();
    const uint32_t wide = reader_.literal_words(reader_.word(0)) - 1;
    for (uint32_t i = 2; i < reader_.operand_count_; i += 2 + wide) {
      const uint64_t bits = reader_.word(i) | (wide != 0 ? uint64_t{reader_.word(i + 1)} << 32 : 0);
      labels_.push_back(
          {bits & width_mask(type.width()), case_for(reader_.word(i + 1 + wide), construct)});
    }
    const uint32_t fallback = case_for(reader_.word(1), construct);
    cases_[fallback].is_default = true;

    const std::span labels(labels_.begin() + frame.first_label, labels_.end());
    sort_by(labels, &Label::bits);
    if (std::ranges::adjacent_find(labels, {}, &Label::bits) != labels.end())
      malformed("two cases have the same literal");
    sort_by(labels, [](const Label &label) { return std::pair(label.case_index, label.bits); });
    for (uint32_t i = labels_.size(); i-- > frame.first_label;) {
      Case &owner = cases_[labels_[i].case_index];
      owner.first_label = i;
      ++owner.label_count;
    }
    return no_block;
  }

  // The case that was just fallen into comes next, and otherwise the first that none falls into.
  Case *pick_case(Frame &frame) {
    if (frame.second != no_block) {
      const uint32_t target = std::exchange(frame.second, no_block);
      Case *found = &cases_[std::min(blocks_[target].case_index, cases_.size() - 1)];
      if (found->block != target || found->is_jump) { // a nested switch has used the scratch field
        reader_.shader_.charge_budget(cases_.size() - frame.first_case);
        found = std::find_if(cases_.begin() + frame.first_case, cases_.end(),
                             [&](const Case &candidate) { return candidate.block == target; });
      }
      return found;
    }
    for (; frame.next_case < cases_.size(); ++frame.next_case) {
      Case &candidate = cases_[frame.next_case];
      if (!candidate.done && (candidate.is_jump || blocks_[candidate.block].predecessors == 1))
        return &candidate;
    }
    return nullptr;
  }

  uint32_t next_case(Frame &frame) {
    Case *const next = pick_case(frame);
    if (next == nullptr) {
      if (!std::all_of(cases_.begin() + frame.first_case, cases_.end(),
                       [](const Case &c) { return c.done; }))
        malformed("a case is entered from outside its switch");
      cases_.truncate(frame.first_case);
      labels_.truncate(frame.first_label);
      return close();
    }
    Shader &shader = reader_.shader_;
    Vec<Value> &constants = reader_.gathered_;
    constants.clear();
    for (const Label &label : labels_.from(next->first_label).first(next->label_count))
      constants.push_back(
          shader.constant(shader.type(shader.operand(frame.construct, 0)), label.bits));
    frame.opener = builder_.begin_case(frame.opener, constants, next->is_default);
    reader_.open_region();
    next->done = true;
    return next->is_jump ? branch_to(next->block) : release(next->block);
  }

  uint32_t next_region() {
    Frame &frame = frames_.back();
    reader_.region_open_[reader_.region_] = false;
    const Op opener = reader_.shader_.op(frame.opener);
    if (opener == Op::switch_ || opener == Op::case_)
      return next_case(frame);
    if (opener == Op::continuing)
      release(frame.header);
    if (opener != Op::if_ && opener != Op::loop)
      return close();

    frame.opener = builder_.place(reader_.shader_.next_label(frame.construct));
    reader_.open_region();
    if (opener == Op::if_)
      return branch_to(frame.second);
    claim(frame.header, Op::repeat, frame.construct);
    return frame.second != no_block ? release(frame.second) : branch_to(frame.header);
  }

  Reader &reader_;
  Builder &builder_;
  Vec<Block> &blocks_;
  Vec<Frame> frames_;
  Vec<Case> cases_;
  Vec<Label> labels_;
};

void Reader::emit_regions(const Function &function) {
  Structurizer(*this).run(function.first_block);
}

} // namespace weft::spirv
