// Turns each switch into a block that holds one `if` for each case.
//
// The ifs follow one another, so the nesting does not grow with the number of cases. The last case
// needs no test, since only what the others did not take reaches it. A case that can fall through
// gives its `if` results: the arguments of the next case, and a flag that says whether it fell
// through. The next case runs if its label matches or that flag is set.
//
//   switch @s %x {                  block @s {
//     case @c 1 {                     %is1: bool = ieq %x, 1
//       A                             %fell: bool = if @c %is1 { A; exit @c(true) }
//       fallthrough @c                              else { exit @c(false) }
//     }                       ->      %is2: bool = ieq %x, 2
//     case 2 { B; exit @s }           %run2: bool = bor %fell, %is2
//     case default { C; exit @s }     if %run2 { B; exit @s }
//   }                                 C; exit @s
//                                   }
//
// The comparisons are in fact all placed before the block, because a default that is not the last
// case needs every one of them.
//
// A block that is left early later becomes a loop. So where no case falls through or leaves early,
// there is no block: each `if` hands the switch's results on to the next.
//
//   %r = switch @s %x {                      %a = if %is1 { A; exit(1) } else { exit(undef) }
//     case 1 { A; exit @s(1) }         ->    %r = if not %is1 { B; exit(2) } else { exit(%a) }
//     case default { B; exit @s(2) }
//   }
//
// That does not apply to a small switch when remove_blocks() follows, which makes a chain of
// `else if` of the block. Such a chain needs no test for the default, which therefore goes last.
#include "lower/control_flow/legalize_exits.h"

#include <weft/builder.h>
#include <weft/edit.h>

namespace weft {

namespace {

class SwitchLowering {
public:
  SwitchLowering(Shader &shader, ExitPolicy policy)
      : shader_(shader), b_(shader), makes_chains_(policy == ExitPolicy::if_loop_and_block),
        falls_through_(shader), needs_block_(shader) {}

  bool run() {
    Vec<Value> switches(shader_.context());
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::switch_)
        switches.push_back(v);
      else if (shader_.op(v) == Op::fallthrough)
        lower_fallthrough(v);
      else if (shader_.op(v) == Op::exit && shader_.op(shader_.operand(v, 0)) == Op::switch_)
        needs_block_[shader_.operand(v, 0)] |=
            shader_.construct_of(shader_.next(v)) != shader_.operand(v, 0);
    }
    for (const Value v : switches)
      (makes_chains_ && prepare_chain(v)) || needs_block_[v] ? lower_to_block(v) : lower_to_ifs(v);
    return !switches.empty();
  }

private:
  // Returns whether the switch is small enough for a chain, and if so moves its default to the end.
  bool prepare_chain(Value switch_) {
    constexpr uint32_t most_cases = 32;
    const Value end = shader_.end_of(switch_);
    Value before_default;
    Value last = switch_;
    uint32_t count = 0;
    for (Value label = shader_.next(switch_); label != end; label = shader_.next_label(label)) {
      if (shader_.get(label, attr::is_default) && !falls_through_[last] && !falls_through_[label])
        before_default = last;
      last = label;
      if (++count > most_cases)
        return false;
    }
    const Value moved = before_default ? shader_.next_label(before_default) : last;
    if (moved == last)
      return true;
    const Value following = shader_.next_label(moved);
    shader_.move_before(end, moved, shader_.previous(following));
    if (before_default != switch_)
      shader_.set_next_label(before_default, following);
    shader_.set_next_label(last, moved);
    shader_.set_next_label(moved, end);
    return true;
  }

  // The jump still names its case label, which lower_case() replaces with the `if`.
  void lower_fallthrough(Value jump) {
    falls_through_[shader_.operand(jump, 0)] = true;
    needs_block_[shader_.construct_of(shader_.operand(jump, 0))] = true;
    add_argument(shader_, jump, b_.boolean(true));
    shader_.set_op(jump, Op::exit);
  }

  void lower_to_ifs(Value switch_) {
    b_.before(switch_);
    const Conditions conditions = test_labels(switch_, true);
    const Value end = shader_.end_of(switch_);
    Vec<Value> results(shader_.context());
    for (const Value param : shader_.params(end))
      results.push_back(shader_.undef(shader_.type(param)));
    Value label = shader_.next(switch_);
    for (const Value matches : conditions.matches) {
      const Value next = shader_.next_label(label);
      bind_params(shader_, label, shader_.arguments(label));
      b_.before(label);
      const Value branch =
          b_.begin_if(matches                  ? matches
                      : conditions.any_matches ? b_.alu(Op::bnot, {conditions.any_matches})
                                               : b_.boolean(true),
                      shader_.attrs(switch_));
      shader_.remove(label);
      if (const Value last = shader_.previous(next);
          shader_.op(last) == Op::exit && shader_.operand(last, 0) == switch_)
        shader_.set_operand(last, 0, branch);
      b_.before(next);
      b_.begin_else(branch);
      b_.exit(branch, results);
      b_.end(branch);
      uint32_t index = 0;
      for (const Value param : shader_.params(end))
        results[index++] = b_.param(shader_.type(param), shader_.attrs(param));
      label = next;
    }
    uint32_t index = 0;
    for (const Value param : shader_.params(end))
      shader_.replace(param, results[index++]);
    shader_.remove(end);
    shader_.remove(switch_);
  }

  void lower_to_block(Value switch_) {
    b_.before(switch_);
    const Conditions conditions = test_labels(switch_, false);
    Value label = shader_.next(switch_);
    bind_params(shader_, label, shader_.arguments(label));
    Value fell_through;
    for (uint32_t i = 0; i + 1 < conditions.matches.size(); ++i) {
      const Value next = shader_.next_label(label);
      b_.before(label);
      const Value selected = shader_.get(label, attr::is_default)
                                 ? b_.alu(Op::bnot, {conditions.any_matches})
                                 : conditions.matches[i];
      fell_through = lower_case(label, logical_or(fell_through, selected));
      label = next;
    }
    shader_.remove(label);
    make_block(shader_, switch_, shader_.end_of(switch_));
  }

  struct Conditions {
    Vec<Value> matches; // for each case; none for the default, and where nothing needs it
    Value any_matches;  // only if the default needs a test
  };

  Conditions test_labels(Value switch_, bool tests_last_case) {
    const Value selector = shader_.operand(switch_, 0);
    const Value end = shader_.end_of(switch_);
    Conditions conditions{Vec<Value>(shader_.context()), {}};
    bool default_needs_test = false;
    for (Value label = shader_.next(switch_); label != end; label = shader_.next_label(label)) {
      const bool is_default = shader_.get(label, attr::is_default);
      const bool is_last = !tests_last_case && shader_.next_label(label) == end;
      default_needs_test |= is_default && !is_last;
      const bool is_needed = !is_default && (!is_last || default_needs_test);
      conditions.matches.push_back(is_needed ? test_label(selector, label) : Value{});
    }
    if (default_needs_test) {
      for (const Value matches : conditions.matches)
        conditions.any_matches = logical_or(conditions.any_matches, matches);
    }
    return conditions;
  }

  Value test_label(Value selector, Value label) {
    Value matches;
    for (const Value constant :
         shader_.operands(label).from(1).first(shader_.get(label, attr::labels)))
      matches = logical_or(matches, b_.alu(Op::ieq, {selector, constant}));
    return matches;
  }

  // Returns the flag that says whether the case fell through, or none if it never does.
  Value lower_case(Value label, Value condition) {
    const Value next = shader_.next_label(label);
    const bool falls_through = falls_through_[label];
    const Value branch = b_.begin_if(condition, shader_.attrs(shader_.construct_of(label)));
    shader_.replace(label, branch);

    // Where this case is skipped, the next one gets the arguments that the switch gave it.
    Vec<Value> results(shader_.context());
    if (falls_through) {
      for (const Value argument : shader_.arguments(next))
        results.push_back(argument);
      results.push_back(b_.boolean(false));
    } else {
      bind_params(shader_, next, shader_.arguments(next));
    }
    b_.before(next);
    b_.begin_else(branch);
    b_.exit(branch, results);
    b_.end(branch);
    if (!falls_through)
      return {};

    // The params of the next case move behind the end of the `if`, which makes them its results.
    if (const Value last = shader_.previous(shader_.after_params(next)); last != next)
      shader_.move_before(next, shader_.next(next), last);
    return b_.param(types::boolean);
  }

  // An operand that is none counts as false.
  Value logical_or(Value a, Value b) {
    if (a && b)
      return b_.alu(Op::bor, {a, b});
    return a ? a : b;
  }

  Shader &shader_;
  Builder b_;
  bool makes_chains_;
  ValueMap<bool> falls_through_; // by case label
  ValueMap<bool> needs_block_;   // by switch
};

} // namespace

bool lower_switches(Shader &shader, ExitPolicy policy) {
  if (!shader.may_have(Op::switch_) || !SwitchLowering(shader, policy).run())
    return false;
  check_nesting(shader);
  return true;
}

} // namespace weft
