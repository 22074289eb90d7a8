// Prices a proposal by moving the uses of the old value to the new one, and back if that cost more.
#include "opt/arithmetic/rewrite_walk.h"

#include <weft/counts.h>
#include <weft/effects.h>

namespace weft::opt {

RewriteWalk::RewriteWalk(Shader &shader, const NativeOps &ops)
    : shader_(shader), ops_(ops), b_(shader), folder_(shader), scopes_(shader),
      values_(shader, scopes_), uses_(shader), work_list_(shader.context()) {
  for (Value v = shader.last(); v; v = shader.previous(v)) {
    if (uses_[v] == 0 && is_removable(v))
      continue;
    for (const Value operand : shader.resolve_operands(v))
      ++uses_[operand];
  }
}

bool RewriteWalk::is_removable(Value v) const { return shader_.is(v, Trait::alu); }

// Returns whether `v` is live.
bool RewriteWalk::arrive_at(Value v) {
  current_ = v;
  last_settled_ = shader_.previous(v);
  b_.before(v);
  scopes_.follow(shader_, v);
  return uses_[v] != 0 || !is_removable(v);
}

bool RewriteWalk::merge_with_equal(Value v) {
  if (!shader_.is(v, Trait::alu))
    return false;
  Value same = folder_.fold(v);
  if (!same)
    same = values_.find(v, shader_.resolve_operands(v), shader_.info(shader_.op(v)).traits);
  return offer(same, INT32_MAX);
}

void RewriteWalk::add(Value v) {
  scopes_.define(v);
  if (shader_.is(v, Trait::alu))
    values_.find_or_add(v, shader_.resolve_operands(v), shader_.info(shader_.op(v)).traits);
}

Value RewriteWalk::first_built() const { return shader_.next(last_settled_); }

void RewriteWalk::number_built_values() {
  for (const Value v : shader_.walk(first_built(), current_)) {
    const Set<Trait> traits = shader_.info(shader_.op(v)).traits;
    if (const Value earlier = values_.find(v, shader_.resolve_operands(v), traits))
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
    if (was_used != (uses_[v] != 0) && is_removable(v)) {
      cost_ += sign * alu_cost(shader_, v);
      work_list_.append(shader_.resolve_operands(v));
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

bool RewriteWalk::offer(Value result, int growth) {
  if (!result || !accept(result, growth))
    return false;
  shader_.replace(current_, shader_.resolve(result));
  return true;
}

void RewriteWalk::set_operand(Value v, uint32_t index, Value operand) {
  move_uses(shader_.operand(v, index), operand, 1);
  shader_.set_operand(v, index, operand);
  changed_ = true;
}

} // namespace weft::opt
