// Splits each multi-level jump into jumps that leave one construct at a time.
//
// Call a loop, a switch or a block breakable. A jump is direct if it names the innermost breakable
// construct or the innermost loop. Any other jump stores its arguments in locals and leaves the
// innermost breakable construct instead. That construct gains a result, the exit code, which
// identifies the real target; its own exits give 0. The code is tested after the construct:
//
//   loop @outer {                       loop @outer {
//     loop @inner {                       %code: u32 = loop @inner {
//       if %p { exit @outer }               if %p { exit @inner(2) }
//       if %q { exit @inner }     ->        if %q { exit @inner(0) }
//       ...                                 ...
//     }                                   }
//     ...                                 %leave: bool = ieq %code, 2
//   }                                     if %leave { exit @outer }
//                                         ...
//                                       }
//
// Only the end and the continuing region of the next breakable construct get a test of their own.
// All codes for targets further out share one test, `%code != 0`, which passes the code outwards.
// So a construct is followed by at most three tests, and the shader grows linearly.
#include "lower/control_flow/legalize_exits.h"

#include <weft/builder.h>
#include <weft/edit.h>

#include <algorithm>

namespace weft {

namespace {

class JumpRouting {
public:
  explicit JumpRouting(Shader &shader)
      : shader_(shader), b_(shader), stack_(shader.context()), depth_of_(shader),
        direct_exits_(shader.context()), first_local_(shader), locals_(shader.context()) {}

  bool run() {
    Value next;
    for (Value v = shader_.first(); v; v = next) {
      const Op op = shader_.op(v);
      next = shader_.after_params(v); // taken now, to skip the tests that leave() adds
      if (op == Op::loop || op == Op::switch_ || op == Op::block)
        enter(v);
      else if (op == Op::end && !stack_.empty() &&
               stack_.back().construct == shader_.construct_of(v))
        leave(v);
      else if (op == Op::continue_ || (op == Op::exit && depth_of_[shader_.operand(v, 0)] != 0))
        visit_jump(v);
    }
    return routed_count_ != 0;
  }

private:
  static constexpr uint32_t no_depth = UINT32_MAX;

  // A breakable construct that encloses the current instruction. The outermost has depth 1.
  struct Breakable {
    Value construct;
    uint32_t loop_depth;                  // of the innermost loop, which may be this; 0 if none
    uint32_t last_direct_exit = 0;        // head of its list in direct_exits_, counted from 1
    uint32_t outermost_target = no_depth; // the least depth that a jump routed through it goes to
    // Values of routed_count_. A jump to an outer construct was routed through this one if the
    // outer one's last_routed_exit or last_routed_continue is greater than this one's entered_at.
    uint32_t entered_at = 0;
    uint32_t last_routed_exit = 0;
    uint32_t last_routed_continue = 0;
  };
  // Direct exits are listed because they need the code 0 if their construct gains an exit code.
  struct DirectExit {
    Value jump;
    uint32_t previous; // of the same construct, counted from 1
  };

  Breakable &at_depth(uint32_t depth) { return stack_[depth - 1]; }

  uint32_t &last_routed(uint32_t depth, Op jump) {
    Breakable &target = at_depth(depth);
    return jump == Op::continue_ ? target.last_routed_continue : target.last_routed_exit;
  }

  Value exit_code(uint32_t depth, Op jump) {
    return b_.u32(depth * 2 + (jump == Op::continue_ ? 1 : 0));
  }

  void enter(Value construct) {
    const uint32_t depth = stack_.size() + 1;
    const uint32_t outer_loop = stack_.empty() ? 0 : stack_.back().loop_depth;
    stack_.push_back({.construct = construct,
                      .loop_depth = shader_.op(construct) == Op::loop ? depth : outer_loop,
                      .entered_at = routed_count_});
    depth_of_[construct] = depth;
  }

  void visit_jump(Value jump) {
    const uint32_t depth = depth_of_[shader_.operand(jump, 0)];
    const Op op = shader_.op(jump);
    if (depth == stack_.size() || depth == stack_.back().loop_depth) {
      record_direct_jump(jump, depth);
      return;
    }
    b_.before(jump);
    uint32_t local = locals_for(shader_.target_of(jump));
    for (const Value argument : shader_.arguments(jump))
      b_.store(locals_[local++], argument);
    last_routed(depth, op) = ++routed_count_;
    exit_innermost(exit_code(depth, op), depth);
    shader_.remove(jump);
  }

  void record_direct_jump(Value jump, uint32_t depth) {
    if (shader_.op(jump) != Op::exit)
      return;
    direct_exits_.push_back({jump, at_depth(depth).last_direct_exit});
    at_depth(depth).last_direct_exit = direct_exits_.size();
  }

  // The index in locals_ of the first of the locals that hold the arguments for `target`.
  uint32_t locals_for(Value target) {
    if (first_local_[target] == 0) {
      first_local_[target] = locals_.size() + 1;
      for (const Value param : shader_.params(target))
        locals_.push_back(shader_.add_variable(shader_.type(param), Storage::function));
    }
    return first_local_[target] - 1;
  }

  // Leaves the innermost breakable construct with `code`. Its other results will not be used.
  void exit_innermost(Value code, uint32_t target_depth) {
    Breakable &innermost = stack_.back();
    innermost.outermost_target = std::min(innermost.outermost_target, target_depth);
    Vec<Value> results(shader_.context());
    for (const Value param : shader_.params(shader_.end_of(innermost.construct)))
      results.push_back(shader_.undef(shader_.type(param)));
    results.push_back(code);
    b_.exit(innermost.construct, results);
  }

  // The last step of a routed jump: loads its arguments, and jumps to its real target.
  void jump_to_target(uint32_t depth, Op op) {
    const Value construct = at_depth(depth).construct;
    const Value target =
        op == Op::continue_ ? shader_.next_label(construct) : shader_.end_of(construct);
    Vec<Value> arguments(shader_.context());
    uint32_t local = locals_for(target);
    for (Value v = shader_.next(target); shader_.op(v) == Op::param; v = shader_.next(v))
      arguments.push_back(b_.load(locals_[local++]));
    record_direct_jump(b_.jump(op, construct, arguments), depth);
  }

  // Gives the construct that ends here an exit code if any jump was routed through it, and tests
  // that code.
  void leave(Value end) {
    const Breakable left = stack_.pop_back();
    if (left.outermost_target == no_depth)
      return;
    for (uint32_t i = left.last_direct_exit; i != 0; i = direct_exits_[i - 1].previous)
      add_argument(shader_, direct_exits_[i - 1].jump, b_.u32(0));
    b_.after(end);
    const Value code = b_.param(types::u32);
    const uint32_t depth = stack_.size();
    for (const Op op : {Op::exit, Op::continue_}) {
      if (last_routed(depth, op) > left.entered_at) {
        const Value branch = b_.begin_if(b_.alu(Op::ieq, {code, exit_code(depth, op)}));
        jump_to_target(depth, op);
        end_without_else(branch);
      }
    }
    if (left.outermost_target < depth) {
      const Value branch = b_.begin_if(b_.alu(Op::ine, {code, b_.u32(0)}));
      exit_innermost(code, left.outermost_target);
      end_without_else(branch);
    }
  }

  void end_without_else(Value branch) {
    b_.begin_else(branch);
    b_.exit(branch);
    b_.end(branch);
  }

  Shader &shader_;
  Builder b_;
  Vec<Breakable> stack_;
  ValueMap<uint32_t> depth_of_; // by construct; 0 for one that is not breakable
  Vec<DirectExit> direct_exits_;
  ValueMap<uint32_t> first_local_; // by target: an index in locals_, counted from 1
  Vec<Value> locals_;
  uint32_t routed_count_ = 0;
};

} // namespace

bool route_jumps(Shader &shader) {
  if (!shader.may_have(Op::block, Op::switch_, Op::loop) || !JumpRouting(shader).run())
    return false;
  check_nesting(shader);
  return true;
}

} // namespace weft
