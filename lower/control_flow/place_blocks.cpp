// Adds the blocks that early exits need, and removes the blocks that no jump needs.
//
// A loop, a switch or a block can be left from any depth. An `if`, a case or a continuing region
// can be left only at its end. One walk finds the jumps that break this rule. Each construct that
// such a jump leaves then gets a block, and its jumps become exits of that block. The three
// rewrites are shown at wrap_in_block(), wrap_case() and merge_continuing(). This is the first:
//
//   if @a %p {                          block @b {
//     if %q { exit @a }                   if %p {
//     A                         ->          if %q { exit @b }
//     exit @a                               A
//   } else { exit @a }                      exit @b
//                                         } else { exit @b }
//                                         unreachable
//                                       }
//
// Finally, a block whose only exit is its last instruction is replaced with its contents. Under
// ExitPolicy::if_and_loop, each other block becomes a loop that runs once.
#include "lower/control_flow/legalize_exits.h"

#include <weft/builder.h>
#include <weft/edit.h>

namespace weft {

namespace {

// How the jumps use one construct or case. A jump is early if it stands in a nested construct.
struct JumpUses {
  bool has_early_exit; // or an early fallthrough
  bool has_early_continue;
  // Of a loop: its continuing region holds a loop, or is left other than at its end.
  bool has_illegal_continuing;
};

// The walk that finds them.
class JumpScan {
public:
  JumpScan(const Shader &shader, ExitPolicy policy)
      : uses(shader), constructs(shader.context()), jumps(shader.context()), shader_(shader) {
    Vec<Region> open(shader.context());
    for (Value v = shader.first(); v; v = shader.next(v)) {
      const Op op = shader.op(v);
      if (!shader.is(v, Trait::structure) || op == Op::param || op == Op::else_)
        continue;
      const Region region = open.empty() ? Region{} : open.back();
      const std::optional<ConditionalJump> latch =
          policy == ExitPolicy::spirv ? as_latch(v, region) : std::nullopt;
      if (latch) {
        jumps.append({{latch->if_true, latch->if_false}});
        v = latch->last;
      } else if (shader.is(v, Trait::opens)) {
        if (op == Op::loop && region.continuing_of)
          uses[region.continuing_of].has_illegal_continuing = true;
        constructs.push_back(v);
        open.push_back({v, op == Op::loop ? Value{} : region.continuing_of});
      } else if (op == Op::case_) {
        constructs.push_back(v);
        open.back().owner = v;
      } else if (op == Op::continuing) {
        open.back().continuing_of = region.owner;
      } else if (op == Op::end) {
        open.pop_back();
      } else {
        visit_terminator(v, region);
      }
    }
  }

  ValueMap<JumpUses> uses;
  Vec<Value> constructs; // and case labels, in program order
  Vec<Value> jumps;

private:
  struct Region {
    Value owner;         // the construct, or the case label
    Value continuing_of; // the innermost loop, if the region is within its continuing region
  };

  // SPIR-V lets a continuing region end in a branch that either repeats the loop or leaves it.
  std::optional<ConditionalJump> as_latch(Value v, const Region &region) const {
    if (shader_.op(v) != Op::if_ || region.owner != region.continuing_of)
      return std::nullopt;
    const std::optional<ConditionalJump> latch = as_conditional_jump(shader_, v);
    if (!latch || shader_.operand(latch->if_true, 0) != region.owner ||
        shader_.operand(latch->if_false, 0) != region.owner)
      return std::nullopt;
    const bool has_unreachable_jump = shader_.is(latch->last, Trait::jump) &&
                                      latch->last != latch->if_true &&
                                      latch->last != latch->if_false;
    return has_unreachable_jump ? std::nullopt : latch;
  }

  void visit_terminator(Value v, const Region &region) {
    const Op op = shader_.op(v);
    bool is_legal_in_continuing = false;
    if (shader_.is(v, Trait::jump)) {
      jumps.push_back(v);
      const Value target = shader_.operand(v, 0);
      const bool ends_own_region =
          target == region.owner ||
          (shader_.op(region.owner) == Op::case_ && target == shader_.construct_of(region.owner));
      if (!ends_own_region && op == Op::continue_)
        uses[target].has_early_continue = true;
      else if (!ends_own_region && op != Op::repeat)
        uses[target].has_early_exit = true;
      is_legal_in_continuing =
          ends_own_region && (target != region.continuing_of || op == Op::repeat);
    }
    if (region.continuing_of && !is_legal_in_continuing)
      uses[region.continuing_of].has_illegal_continuing = true;
  }

  const Shader &shader_;
};

class BlockPlacement {
public:
  BlockPlacement(Shader &shader, ExitPolicy policy)
      : shader_(shader), b_(shader), policy_(policy), scan_(shader, policy), added_block_(shader) {}

  bool run() {
    for (const Value v : scan_.constructs)
      add_block_if_needed(v);
    for (const Value jump : scan_.jumps)
      redirect(jump);
    for (const Value v : scan_.constructs) {
      if (const Value block = added_block_[v])
        finish_block(block);
      if (shader_.op(v) == Op::block)
        finish_block(v);
    }
    return changed_;
  }

private:
  void add_block_if_needed(Value v) {
    const JumpUses uses = scan_.uses[v];
    const Op op = shader_.op(v);
    Value block;
    if (op == Op::if_ && uses.has_early_exit)
      block = wrap_in_block(shader_, v);
    else if (op == Op::case_ && uses.has_early_exit)
      block = wrap_case(v);
    else if (op == Op::loop && uses.has_illegal_continuing)
      block = merge_continuing(v);
    else
      return;
    added_block_[v] = block;
    scan_.uses[block].has_early_exit = op != Op::loop || uses.has_early_continue;
    changed_ = true;
  }

  //   case @c 1 { A }    ->    case @c 1 { %r: T = block { A }  fallthrough @c(%r) }
  Value wrap_case(Value label) {
    const Value next = shader_.next_label(label);
    b_.after(label);
    const Value block = b_.begin_block();
    b_.before(next);
    b_.end(block);
    b_.jump(Op::fallthrough, label, copy_params(b_, next));
    return block;
  }

  // Moves the continuing region into the body, where every jump is allowed.
  //
  //   loop @l (%i: T = %x) { A }       ->    loop @l (%i: T = %x) { %n: U = block { A }  B }
  //   continuing (%n: U) { B }               continuing (%j: T) { repeat @l(%j) }
  Value merge_continuing(Value loop) {
    const Value label = shader_.next_label(loop);
    const Value end = shader_.end_of(loop);
    b_.after(loop);
    const Value block = b_.begin_block();
    b_.before(label);
    b_.end(block);
    // The label moves without its params, which then follow the block's end and are its results.
    shader_.move_before(end, label, label);
    b_.before(end);
    b_.jump(Op::repeat, loop, copy_params(b_, loop));
    return block;
  }

  // Updates a jump whose construct has been given a block.
  void redirect(Value jump) {
    const Value target = shader_.operand(jump, 0);
    const Value block = added_block_[target];
    const Op op = shader_.op(jump);
    if (!block || (op == Op::exit && shader_.op(target) == Op::loop))
      return;
    if (op == Op::repeat) {
      shader_.set_op(jump, Op::continue_);
    } else {
      shader_.set_op(jump, Op::exit);
      shader_.set_operand(jump, 0, block);
    }
  }

  void finish_block(Value block) {
    const Value last = shader_.previous(shader_.end_of(block));
    if (!scan_.uses[block].has_early_exit && is_exit_of(shader_, last, block)) {
      dissolve_block(shader_, block);
      changed_ = true;
    } else if (policy_ == ExitPolicy::if_and_loop) {
      make_loop(shader_, block);
      changed_ = true;
    }
  }

  Shader &shader_;
  Builder b_;
  ExitPolicy policy_;
  JumpScan scan_;
  ValueMap<Value> added_block_; // by construct or case label
  bool changed_ = false;
};

} // namespace

bool place_blocks(Shader &shader, ExitPolicy policy) {
  if (!shader.may_have(OpFamily::construct) || !BlockPlacement(shader, policy).run())
    return false;
  check_nesting(shader);
  return true;
}

} // namespace weft
