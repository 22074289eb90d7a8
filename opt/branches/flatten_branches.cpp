// If-conversion: runs both arms of a small `if`, and chooses their results with selects.
//
//   %r = if %p { %a = fmul %x, 2; exit(%a) }          %a = fmul %x, 2
//        else { exit(%y) }                      ->    %r = select %p, %a, %y
//
// Each instruction of the arms must be safe to speculate, or else able to take a condition of its
// own. That holds for a discard, and for one inner `if` that has an empty arm:
//
//   if %p { kill }                ->    kill_if %p
//   if %p { if %q { A } }         ->    if %p && %q { A }
//
// An `if` is tried when the walk reaches its end, so the inner ones go first. DontFlatten keeps it,
// and Flatten raises the limit on its size.
#include <weft/counts.h>
#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/effects.h>
#include <weft/passes.h>

namespace weft {

namespace {

class Flattener {
public:
  Flattener(Shader &shader, const NativeOps &ops)
      : shader_(shader), ops_(ops), b_(shader), exit_counts_(shader), guarded_(shader.context()) {}

  bool run() {
    bool changed = false;
    for (Value v = shader_.first(); v;) {
      const Value construct = shader_.op(v) == Op::end ? shader_.construct_of(v) : Value{};
      Value next = shader_.after_params(v);
      if (shader_.op(v) == Op::exit)
        ++exit_counts_[shader_.operand(v, 0)];
      if (shader_.op(construct) == Op::if_ && shader_.get(construct, attr::hint) != Hint::never) {
        if (const Value following = make_conditional_discard(construct)) {
          v = following;
          changed = true;
          continue;
        }
        if (join_equal_jumps(construct)) {
          changed = true;
          next = shader_.after_params(v);
        }
        changed |= flatten(construct);
      }
      v = next;
    }
    return changed;
  }

private:
  // In ALU ops, for both arms together, and again for the selects. Hardware has to mask lanes for a
  // branch, and a scheduler cannot interleave the code on its two sides.
  static constexpr uint32_t most_cost = 32;
  static constexpr uint32_t most_cost_when_hinted = 1024;

  // An instruction that takes the condition of its arm.
  struct Guarded {
    Value instruction;
    bool condition;
  };

  bool is_speculable(Value v) const {
    return can_speculate(shader_, v) || promises_no_wrap(shader_, v);
  }

  // The condition under which the inner `if` does nothing, or none.
  std::optional<bool> empty_arm_of(Value inner) const {
    for (const bool condition : {false, true}) {
      if (is_exit_of(shader_, arm_of(shader_, inner, condition).first, inner))
        return condition;
    }
    return std::nullopt;
  }

  // Takes the arm's cost from `budget`, and returns whether all before its terminator can run
  // unconditionally.
  bool price_code(Value branch, bool condition, int64_t &budget) {
    const Arm arm = arm_of(shader_, branch, condition);
    int64_t steps = 8 * budget;
    for (Value v = arm.first; v != arm.last; v = shader_.next(v)) {
      const Op op = shader_.op(v);
      if (op == Op::if_) {
        if (std::exchange(has_inner_if_, true) || !empty_arm_of(v) ||
            shader_.get(v, attr::hint) == Hint::never)
          return false;
        guarded_.push_back({v, condition});
        v = shader_.previous(shader_.after_params(shader_.end_of(v)));
      } else if (is_conditional_discard(op) || (op == Op::demote && ops_.has(Op::demote_if))) {
        guarded_.push_back({v, condition});
      } else if (shader_.is(v, Trait::structure) || !is_speculable(v)) {
        return false;
      }
      budget -= alu_cost(shader_, v);
      if (budget < 0 || --steps < 0)
        return false;
    }
    return true;
  }

  bool price_arm(Value branch, bool condition, int64_t &budget) {
    return is_exit_of(shader_, arm_of(shader_, branch, condition).last, branch) &&
           price_code(branch, condition, budget);
  }

  bool is_undefined(Value v) const { return shader_.op(v) == Op::undef; }

  bool flatten(Value branch) {
    const bool is_hinted = shader_.get(branch, attr::hint) == Hint::always;
    const int64_t most = is_hinted ? most_cost_when_hinted : most_cost;
    int64_t budget = most;
    guarded_.clear();
    has_inner_if_ = false;
    if (exit_counts_[branch] != 2 || !price_arm(branch, true, budget) ||
        !price_arm(branch, false, budget))
      return false;
    budget = most;
    const Value exits[] = {arm_of(shader_, branch, true).last, arm_of(shader_, branch, false).last};
    const Operands if_true = shader_.arguments(exits[0]);
    const Operands if_false = shader_.arguments(exits[1]);
    for (uint32_t i = 0; i < if_true.size(); ++i) {
      if (!shader_.type(if_true[i]).is_plain())
        return false;
      if (if_true[i] != if_false[i] && !is_undefined(if_true[i]) && !is_undefined(if_false[i]))
        budget -= shader_.type(if_true[i]).components();
    }
    if (budget < 0)
      return false;

    const Value condition = shader_.operand(branch, 0);
    const Value end = shader_.end_of(branch);
    drop_promises(branch);
    for (const Guarded &guarded : guarded_)
      add_condition(guarded, condition);
    b_.before(end);
    for (uint32_t i = 0; i < if_true.size(); ++i) {
      const Value param = shader_.next(end);
      shader_.replace(param, b_.emit(Op::select, shader_.type(param),
                                     {condition, if_true[i], if_false[i]}, shader_.attrs(param)));
    }
    for (const Value v : {shader_.next_label(branch), exits[0], exits[1], end, branch})
      shader_.remove(v);
    return true;
  }

  // The branch may have been what kept arithmetic from wrapping.
  void drop_promises(Value branch) {
    const Value end = shader_.end_of(branch);
    for (Value v = shader_.next(branch); v != end;
         v = shader_.next(shader_.op(v) == Op::if_ ? shader_.end_of(v) : v)) {
      if (promises_no_wrap(shader_, v))
        shader_.set_attrs(v, attr::relaxed(shader_.get(v, attr::relaxed)));
    }
  }

  Value holds(Value condition, bool truth) {
    return truth ? condition : b_.alu(Op::bnot, {condition});
  }

  void add_condition(const Guarded &guarded, Value condition) {
    const Value v = guarded.instruction;
    b_.before(v);
    if (shader_.op(v) == Op::demote) {
      shader_.set_op(v, Op::demote_if);
      return shader_.set_operands(v, {{holds(condition, guarded.condition)}});
    }
    const bool acts_when = shader_.op(v) != Op::if_ || !*empty_arm_of(v);
    const Value own = shader_.operand(v, 0);
    shader_.set_operand(v, 0,
                        b_.alu(acts_when ? Op::band : Op::bor,
                               {holds(condition, guarded.condition == acts_when), own}));
  }

  // Where one arm jumps, and little stands between the other and an equal jump, both get the form
  // that flatten() wants:
  //
  //   if %p { continue(%x) }           %r = if %p { exit(%x) } else { A; exit(%y) }
  //   A; continue(%y)            ->    continue(%r)
  bool join_equal_jumps(Value branch) {
    const bool jumps_when = !is_exit_of(shader_, arm_of(shader_, branch, true).last, branch);
    const Value jump = arm_of(shader_, branch, jumps_when).last;
    const Value exit = arm_of(shader_, branch, !jumps_when).last;
    int64_t budget = most_cost;
    has_inner_if_ = true;
    if (!shader_.is(jump, Trait::jump) || exit_counts_[branch] != 1 ||
        !is_exit_of(shader_, exit, branch) || !price_code(branch, true, budget) ||
        !price_code(branch, false, budget))
      return false;
    const Value end = shader_.end_of(branch);
    Value last = shader_.after_params(end);
    for (; !shader_.is(last, Trait::structure); last = shader_.next(last)) {
      budget -= std::max(alu_cost(shader_, last), 1U);
      if (budget < 0 || !is_speculable(last))
        return false;
    }
    const Op op = shader_.op(jump);
    const Value target = shader_.operand(jump, 0);
    if (shader_.op(last) != op || shader_.operand(last, 0) != target)
      return false;
    const Value receiver = shader_.target_of(jump);
    bind_params(shader_, end, shader_.arguments(exit));
    b_.before(shader_.next(last));
    shader_.move_before(exit, shader_.next(end), last);
    shader_.remove(exit);
    for (const Value v : {jump, last}) {
      shader_.set_op(v, Op::exit);
      shader_.set_operand(v, 0, branch);
    }
    exit_counts_[branch] = 2;
    exit_counts_[target] -= op == Op::exit ? 1 : 0;
    b_.jump(op, target, copy_params(b_, receiver));
    return true;
  }

  // An arm that only ends the invocation becomes a conditional discard, however large the other is.
  // Returns where the walk goes on, or none if there is no such arm.
  Value make_conditional_discard(Value branch) {
    for (const bool condition : {true, false}) {
      const Arm arm = arm_of(shader_, branch, condition);
      const Op discard_if = conditional_form(shader_.op(arm.first));
      const Arm other = arm_of(shader_, branch, !condition);
      const bool exits_at_end = is_exit_of(shader_, other.last, branch);
      if (arm.first != arm.last || !ops_.has(discard_if) ||
          exit_counts_[branch] != (exits_at_end ? 1 : 0))
        continue;
      b_.before(branch);
      b_.emit(discard_if, {}, {holds(shader_.operand(branch, 0), condition)});
      const Value end = shader_.end_of(branch);
      shader_.remove(arm.first);
      shader_.remove(shader_.next_label(branch));
      make_block(shader_, branch, end);
      return dissolve_block(shader_, branch);
    }
    return {};
  }

  Shader &shader_;
  NativeOps ops_;
  Builder b_;
  ValueMap<uint32_t> exit_counts_;
  // Of the `if` at hand:
  Vec<Guarded> guarded_;
  bool has_inner_if_ = false;
};

} // namespace

Result<bool> pass::flatten_branches(Shader &shader, const PipelineOptions &options) {
  if (!shader.may_have(Op::if_))
    return false;
  return Flattener(shader, native_ops(options)).run();
}

} // namespace weft
