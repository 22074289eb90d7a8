// Moves what both arms of an `if` compute out of them.
//
//   %r = if %p { %a = iadd %x, 1;  %b = fmul %u, %w;  exit(%b) }          %a = iadd %x, 1
//        else { %c = iadd %x, 1;  %d = fmul %v, %w;  exit(%d) }     ->    %t = if %p { exit(%u) }
//                                                                              else { exit(%v) }
//                                                                         %r = fmul %t, %w
//
// Equal instructions are hoisted before the `if`. The last steps of a result are sunk after it, if
// they differ in only one operand. No path gets longer, and lanes that diverge run the code once.
#include "opt/arithmetic/selects.h"
#include "opt/use_counts.h"

#include <weft/edit.h>
#include <weft/effects.h>
#include <weft/passes.h>

namespace weft {

namespace {

class ArmSharer {
public:
  explicit ArmSharer(Shader &shader)
      : shader_(shader), uses_(opt::count_uses(shader)), arms_(shader) {}

  bool run() {
    bool changed = false;
    for (Value v = shader_.first(); v; v = shader_.next(v)) {
      const Value construct = shader_.op(v) == Op::end ? shader_.construct_of(v) : Value{};
      if (shader_.op(construct) == Op::if_ && has_code_in_both_arms(construct)) {
        changed |= hoist_equal_instructions(construct);
        changed |= sink_last_steps(construct);
      }
    }
    return changed;
  }

private:
  bool has_code_in_both_arms(Value branch) const {
    const auto has_code = [](const Arm &arm) { return arm.first != arm.last; };
    return has_code(arm_of(shader_, branch, true)) && has_code(arm_of(shader_, branch, false));
  }

  // A descriptor may be uniform in each arm, and not in both together.
  bool is_load_of_one_buffer(Value v) const {
    const Op op = shader_.op(v);
    return op == Op::load_at ||
           (op == Op::load_buffer && shader_.is_constant(shader_.operand(v, 0)));
  }

  // Calls `visit` on each instruction that stands directly in the arm and could run before it.
  template <class Visit> void for_each_movable(const Arm &arm, Visit visit) {
    bool is_certain = true; // nothing so far can leave the arm
    for (Value v = arm.first; v != arm.last;) {
      const Value next = shader_.next(shader_.is(v, Trait::opens) ? shader_.end_of(v) : v);
      arms_[v] = arm.opener;
      if (shader_.is(v, Trait::structure) || is_discard(shader_.op(v)))
        is_certain = false;
      else if (can_speculate(shader_, v) ||
               (is_certain && can_reorder(shader_, v) &&
                (shader_.is(v, Trait::alu) || is_load_of_one_buffer(v))))
        visit(v);
      v = next;
    }
  }

  uint64_t hash_of(Value v) const {
    uint64_t operands = 0;
    for (const Value operand : shader_.operands(v))
      operands += hash_combine(hash_seed(shader_.context()), operand.id);
    return hash_combine(operands ^ shader_.attrs(v).bits, pair_key(uint32_t(shader_.op(v)), 0));
  }

  bool are_equal(Value a, Value b) const {
    const Operands first = shader_.operands(a);
    const Operands second = shader_.operands(b);
    if (shader_.op(a) != shader_.op(b) || shader_.type(a) != shader_.type(b) ||
        shader_.attrs(a) != shader_.attrs(b) || first.size() != second.size())
      return false;
    if (shader_.is(a, Trait::commutative) && first[0] == second[1] && first[1] == second[0])
      return true;
    for (uint32_t i = 0; i < first.size(); ++i) {
      if (first[i] != second[i])
        return false;
    }
    return true;
  }

  // Both arms can see the operands of two equal instructions, so those stand before the `if`.
  bool hoist_equal_instructions(Value branch) {
    HashTable<Value> candidates(shader_.context());
    const auto equal_to = [&](Value v) {
      return [&, v](Value other) { return arms_[other] == branch && are_equal(v, other); };
    };
    for_each_movable(arm_of(shader_, branch, true),
                     [&](Value v) { candidates.find_or_insert(hash_of(v), equal_to(v)).item = v; });
    bool changed = false;
    for_each_movable(arm_of(shader_, branch, false), [&](Value v) {
      const Value *const found = candidates.find(hash_of(v), equal_to(v));
      if (found == nullptr)
        return;
      const Value equal = *found;
      shader_.move_before(branch, equal, equal);
      arms_[equal] = {};
      const uint32_t uses = uses_[v];
      uses_[equal] += uses;
      shader_.replace(v, equal);
      changed = true;
    });
    return changed;
  }

  bool sink_last_steps(Value branch) {
    const Arm first = arm_of(shader_, branch, true);
    const Arm second = arm_of(shader_, branch, false);
    if (uses_[branch] != 2 || !is_exit_of(shader_, first.last, branch) ||
        !is_exit_of(shader_, second.last, branch))
      return false;
    const Value end = shader_.end_of(branch);
    bool changed = false;
    Value position = shader_.after_params(end);
    Value param = shader_.next(end);
    for (uint32_t index = 1; shader_.op(param) == Op::param;) {
      const Value a = shader_.operand(first.last, index);
      const Value b = shader_.operand(second.last, index);
      const auto difference =
          arms_[a] == first.opener && arms_[b] == second.opener && uses_[a] == 1 && uses_[b] == 1
              ? opt::differ_in_one_operand(shader_, a, b)
              : std::nullopt;
      if (!difference) {
        param = shader_.next(param);
        ++index;
        continue;
      }
      const Value chosen = Builder(shader_, param).param(shader_.type(difference->first));
      shader_.set_operand(first.last, index, difference->first);
      shader_.set_operand(second.last, index, difference->second);
      shader_.set_operand(a, difference->index, chosen);
      shader_.move_before(position, a, a);
      uses_[chosen] = 1;
      uses_[a] = std::as_const(uses_)[param];
      shader_.remove(b);
      shader_.replace(std::exchange(param, chosen), a);
      position = a;
      changed = true;
    }
    return changed;
  }

  Shader &shader_;
  ValueMap<uint32_t> uses_; // never too few
  ValueMap<Value> arms_;    // the `if` or the `else` that a value stands directly in
};

} // namespace

Result<bool> pass::share_arms(Shader &shader, const PipelineOptions &) {
  if (!shader.may_have(Op::if_))
    return false;
  return ArmSharer(shader).run();
}

} // namespace weft
