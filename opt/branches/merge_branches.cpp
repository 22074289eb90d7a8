// Removes the tests of conditions that an earlier branch has already decided.
//
//   if %p { A } else { B }
//   if %p { C } else { D }                     ->    if %p { A; C } else { B; D }
//
//   %c = if %p { exit(2) } else { exit(0) }
//   %q = ieq %c, 2                             ->    %q = if %p { exit(true) } else { exit(false) }
//                                              ->    %p
//
// The first joins the bounds checks of neighbouring accesses. The second undoes the codes that
// stand for an early exit. The same lanes run each instruction as before.
#include "opt/use_counts.h"

#include <weft/alu.h>
#include <weft/edit.h>
#include <weft/effects.h>
#include <weft/passes.h>
#include <weft/value_graph.h>

namespace weft {

namespace {

class BranchMerger {
public:
  explicit BranchMerger(Shader &shader)
      : shader_(shader), exits_(shader), uses_(opt::count_uses(shader)), results_(shader) {}

  bool run() {
    bool changed = false;
    for (Value v = shader_.first(); v; v = shader_.next(v)) {
      const Op op = shader_.op(v);
      const Value before = shader_.previous(v);
      if (op == Op::exit) {
        exits_.add_edge(shader_.operand(v, 0), v);
      } else if (op == Op::end) {
        note_results(shader_.construct_of(v));
      } else if (op == Op::param ? replace_by_condition(v)
                                 : is_comparison(op) && compare_early(v)) {
        v = before;
        changed = true;
      }
    }
    for (Value v = shader_.first(); v; v = shader_.next(v)) {
      while (shader_.op(v) == Op::if_ && merge_with_next(v))
        changed = true;
    }
    return changed;
  }

private:
  static constexpr uint32_t most_between = 32;
  static constexpr uint32_t most_moved = 256;

  // The construct that a param is a result of, and the operand of its exits that it gets.
  struct Origin {
    Value construct;
    uint32_t index;
  };

  void note_results(Value construct) {
    uint32_t index = 0;
    for (const Value param : shader_.params(shader_.end_of(construct)))
      results_[param] = {construct, ++index};
  }

  // Whether each arm ends in an exit, and the `if` has no other.
  bool is_plain_if(Value v) const {
    return shader_.op(v) == Op::if_ && uses_[v] == 2 &&
           is_exit_of(shader_, arm_of(shader_, v, true).last, v) &&
           is_exit_of(shader_, arm_of(shader_, v, false).last, v);
  }

  // An unused param keeps its place, until remove_dead_code() takes it with its arguments.
  bool replace_by_condition(Value param) {
    const auto [branch, index] = results_[param];
    if (!shader_.type(param).is_bool() || uses_[param] == 0 || !is_plain_if(branch))
      return false;
    const auto bits = [&, branch = branch, index = index](bool arm) {
      return shader_.constant_bits(shader_.operand(arm_of(shader_, branch, arm).last, index));
    };
    if (!shader_.type(param).is_scalar() || !bits(true) || !bits(false) ||
        bits(true) == bits(false))
      return false;
    Builder b(shader_, param);
    b.param(types::boolean);
    b.after(shader_.end_of(branch));
    const Value condition = shader_.operand(branch, 0);
    const Value same = bits(true) == 1 ? condition : b.alu(Op::bnot, {condition});
    const uint32_t uses = uses_[param];
    uses_[same] += uses;
    shader_.replace(param, same);
    return true;
  }

  // Where every exit gives a constant, each can give the result of comparing that.
  bool compare_early(Value comparison) {
    const Operands operands = shader_.operands(comparison);
    if (!shader_.type(operands[0]).is_integer()) // a test of a float may have one operand
      return false;
    const uint32_t side = shader_.op(operands[0]) == Op::param ? 0 : 1;
    const Value param = operands[side];
    const auto [construct, index] = results_[param];
    if (!construct || uses_[param] != 1 || shader_.op(operands[1 - side]) != Op::constant)
      return false;
    for (const Value exit : exits_.successors(construct)) {
      if (!is_constant_or_undef(shader_.op(shader_.operand(exit, index))))
        return false;
    }
    for (const Value exit : exits_.successors(construct)) {
      uint64_t bits[2] = {};
      bits[side] = shader_.constant_bits(shader_.operand(exit, index)).value_or(0);
      bits[1 - side] = shader_.attrs(operands[1 - side]).bits;
      const bool truth =
          evaluate_comparison(shader_.op(comparison), shader_.type(param), bits[0], bits[1]);
      shader_.set_operand(exit, index, shader_.constant(types::boolean, truth ? 1 : 0));
    }
    shader_.set_type(param, types::boolean);
    shader_.set_attrs(param, {});
    uses_[param] = std::as_const(uses_)[comparison];
    shader_.replace(comparison, param);
    return true;
  }

  // The next `if` on the same condition, if all that lies before it could run before `first`.
  Value find_partner(Value first) {
    Value v = shader_.after_params(shader_.end_of(first));
    for (uint32_t count = 0; !shader_.is(v, Trait::structure); v = shader_.next(v)) {
      if (++count > most_between || !can_speculate(shader_, v))
        return {};
      for (const Value operand : shader_.operands(v)) {
        if (results_[operand].construct == first)
          return {};
      }
    }
    if (!is_plain_if(v) || shader_.operand(v, 0) != shader_.operand(first, 0) ||
        shader_.attrs(v) != shader_.attrs(first))
      return {};
    uint32_t size = 0;
    for (Value inside = v; inside != shader_.end_of(v); inside = shader_.next(inside)) {
      size += 1 + shader_.operands(inside).size() / 4;
      if (size > most_moved)
        return {};
    }
    return v;
  }

  bool merge_with_next(Value first) {
    const bool can_grow = is_plain_if(first) &&
                          shader_.operands(arm_of(shader_, first, true).last).size() <= most_moved;
    const Value second = can_grow ? find_partner(first) : Value{};
    if (!second)
      return false;
    const Value between = shader_.after_params(shader_.end_of(first));
    if (between != second)
      shader_.move_before(first, between, shader_.previous(second));
    for (const bool condition : {true, false})
      append_arm(first, arm_of(shader_, first, condition).last, arm_of(shader_, second, condition));
    // The results of the second now follow those of the first.
    remove_range(shader_, second, shader_.next(shader_.end_of(second)));
    note_results(first);
    return true;
  }

  // Moves `arm` to before `exit`, which gains its arguments. There it reads the results of `first`
  // from that exit.
  void append_arm(Value first, Value exit, const Arm &arm) {
    for (const Value v : shader_.walk(arm.first, shader_.next(arm.last))) {
      for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
        if (const Origin origin = results_[shader_.operand(v, i)]; origin.construct == first)
          shader_.set_operand(v, i, shader_.operand(exit, origin.index));
      }
    }
    if (arm.first != arm.last)
      shader_.move_before(exit, arm.first, shader_.previous(arm.last));
    if (shader_.arguments(arm.last).empty())
      return;
    Vec<Value> operands(shader_.context());
    operands.append(shader_.resolve_operands(exit));
    operands.append(shader_.resolve_operands(arm.last).subspan(1));
    shader_.set_operands(exit, operands);
  }

  Shader &shader_;
  ValueGraph exits_; // from each construct
  ValueMap<uint32_t> uses_;
  ValueMap<Origin> results_;
};

} // namespace

Result<bool> pass::merge_branches(Shader &shader, const PipelineOptions &) {
  if (!shader.may_have(Op::exit))
    return false;
  return BranchMerger(shader).run();
}

} // namespace weft
