// Prices a proposal by moving the uses of the old value to the new one, and back if that cost more.
#include "opt/arithmetic/rewrite_walk.h"

#include <weft/counts.h>
#include <weft/effects.h>

namespace weft::opt {

RewriteWalk::RewriteWalk(Shader &shader, const NativeOps &ops, Numbering numbering)
    : shader_(shader), ops_(ops), b_(shader), folder_(shader), scopes_(shader), uses_(shader),
      work_list_(shader.context()), unused_(shader.context()) {
  for (Value v = shader.last(); v; v = shader.previous(v)) {
    if (uses_[v] == 0 && shader_.is(v, Trait::alu)) {
      shader.remove(v);
      changed_ = true;
      continue;
    }
    for (const Value operand : shader.operands(v))
      ++uses_[operand];
  }
  if (numbering == Numbering::from_start)
    values_.emplace(shader, scopes_);
}

void RewriteWalk::remove_unused() {
  for (const Value v : unused_) {
    if (uses_[v] == 0 && shader_.op(v) != Op::none) {
      shader_.remove(v);
      changed_ = true;
    }
  }
}

bool RewriteWalk::merge_with_equal(Value v) {
  const std::span<const Value> operands = shader_.resolve_operands(v);
  if (const Value constant = folder_.may_fold(operands) ? folder_.fold(v) : Value{})
    return offer(constant, INT32_MAX);
  return offer(values_->find(shader_[v], operands, traits_of(shader_.op(v))), INT32_MAX);
}

void RewriteWalk::number(Value v) {
  values_->find_or_add(v, shader_.resolve_operands(v), traits_of(shader_.op(v)));
}

Value RewriteWalk::first_built() const { return shader_.next(last_settled_); }

Value RewriteWalk::find_equal(const Instruction &wanted, std::span<const Value> operands) {
  if (!values_) {
    values_.emplace(shader_, scopes_);
    for (const Value v : shader_.walk(shader_.first(), first_built())) {
      if (shader_.is(v, Trait::alu))
        number(v);
    }
  }
  return values_->find(wanted, operands, traits_of(wanted.op));
}

Value RewriteWalk::emit(Op op, Type type, ValueList operands, Attrs attrs) {
  if (const Value earlier = find_equal({op, 0, type, attrs, 0, {}, {}, {}}, operands))
    return earlier;
  const Value v = b_.emit(op, type, operands, attrs);
  return folder_.may_fold(operands) ? folder_.folded(v) : v;
}

void RewriteWalk::number_built_values() {
  for (const Value v : shader_.walk(first_built(), current_)) {
    if (const Value earlier = find_equal(shader_[v], shader_.resolve_operands(v)))
      shader_.replace(v, earlier);
  }
}

// An op that the back end lacks will be lowered, and may give way to another such op. So may a
// division.
bool RewriteWalk::built_lacked_op() const {
  const auto is_lacked = [&](Value v) {
    return is_listable(shader_.op(v)) && !ops_.has(shader_, v);
  };
  for (const Value v : shader_.walk(first_built(), current_)) {
    if (is_lacked(v) && !is_lacked(current_) && !is_in(shader_.op(current_), OpFamily::division))
      return true;
  }
  return false;
}

// An instruction that gains its first use or loses its last does the same to its operands.
void RewriteWalk::count_uses(Value v, int64_t change) {
  const int64_t sign = change < 0 ? -1 : 1;
  for (;; v = work_list_.pop_back(), change = sign) {
    const bool was_used = uses_[v] != 0;
    uses_[v] = static_cast<uint32_t>(uses_[v] + change);
    if (was_used != (uses_[v] != 0) && shader_.is(v, Trait::alu)) {
      cost_ += sign * alu_cost(shader_, v);
      if (was_used)
        unused_.push_back(v);
      for (const Value operand : shader_.operands(v))
        work_list_.push_back(operand);
    }
    if (work_list_.empty())
      return;
  }
}

void RewriteWalk::move_uses(Value from, Value to, uint32_t count) {
  count_uses(to, count);
  count_uses(from, -int64_t{count});
}

bool RewriteWalk::accept(Value result, int growth) {
  number_built_values();
  result = shader_.resolve(result);
  if (!built_lacked_op()) {
    const int64_t old_cost = cost_;
    const uint32_t count = uses_[current_];
    move_uses(current_, result, count);
    if (cost_ - old_cost <= growth)
      return changed_ = true;
    move_uses(result, current_, count);
  }
  remove_range(shader_, first_built(), current_);
  return false;
}

void RewriteWalk::set_operand(Value v, uint32_t index, Value operand) {
  move_uses(shader_.operand(v, index), operand, 1);
  shader_.set_operand(v, index, operand);
  changed_ = true;
}

} // namespace weft::opt
