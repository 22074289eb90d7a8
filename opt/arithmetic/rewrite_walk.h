// A forward walk that keeps a rewrite only if the code does not grow.
//
// Whether a rewrite pays depends on what else uses the instructions that it takes apart, and on
// which of the instructions that it makes exist already. So a pass builds its proposal, and the
// walk finds out: it numbers values as it goes, and keeps a count of each value's uses.
#pragma once

#include "opt/value_table.h"

#include <weft/back_end.h>
#include <weft/builder.h>
#include <weft/edit.h>
#include <weft/fold.h>

namespace weft::opt {

class RewriteWalk {
public:
  // A pass that seldom has a proposal need not pay for value numbering before its first one.
  enum class Numbering : uint8_t { from_start, from_first_proposal };

  // `ops` must outlive it.
  RewriteWalk(Shader &shader, const NativeOps &ops, Numbering numbering);

  // Calls `rewrite(v)` on each instruction that has no equal before it, structure included.
  // Where that replaces `v`, the walk goes on with the new instructions. Otherwise it calls
  // `keep(v)`. No unused ALU instruction is left. Returns whether the shader changed.
  template <class Rewrite, class Keep> bool run(Rewrite rewrite, Keep keep) {
    with_error_location(shader_, [&](Value &at) {
      for (at = shader_.first(); at;) {
        const bool is_alu = shader_.is(at, Trait::alu);
        if (is_alu && uses_[at] == 0) {
          unused_.push_back(at);
          at = shader_.next(at);
          continue;
        }
        arrive_at(at);
        if (!is_alu)
          scopes_.follow(shader_, at);
        // Merging comes first, or a rewrite would take the credit for removing a duplicate.
        if (!is_alu || !values_ || !merge_with_equal(at))
          rewrite(at);
        if (shader_.op(at) == Op::none) {
          at = shader_.next(last_settled_);
          continue;
        }
        scopes_.define(at);
        if (is_alu && values_)
          number(at);
        keep(at);
        at = shader_.next(at);
      }
    });
    remove_unused();
    return changed_;
  }

  bool changed() const { return changed_; }

  // Builds before the current instruction. All that is built must go to accept() or offer().
  Builder &builder() { return b_; }
  // As Builder::emit(), but it folds constants, and gives an equal instruction if there is one.
  Value emit(Op op, Type type, ValueList operands, Attrs attrs = {});

  // Decides on `result`, and on all that has been built since the last decision. It refuses, and
  // removes all that, if the count of ALU ops would rise by more than `growth`, or if an op that
  // the back end lacks would come in. If it accepts, the caller replaces the current instruction.
  bool accept(Value result, int growth = 0);
  // Replaces the current instruction, if there is a result and accept() agrees.
  bool offer(Value result, int growth = 0) {
    if (!result || !accept(result, growth))
      return false;
    shader_.replace(current_, shader_.resolve(result));
    return true;
  }
  void set_operand(Value v, uint32_t index, Value operand);

  uint32_t uses(Value v) const { return uses_[v]; }
  // Whether the current instruction may take `operand` apart. That removes it, and moves no work
  // into a loop.
  bool is_private(Value operand) const {
    return uses(operand) == 1 && scopes_.is_in_current_region(operand);
  }
  const NativeOps &ops() const { return ops_; }

private:
  void arrive_at(Value v) {
    current_ = v;
    last_settled_ = shader_.previous(v);
    b_.before(v);
  }
  bool merge_with_equal(Value v);
  void number(Value v);
  Value first_built() const;
  Value find_equal(const Instruction &wanted, std::span<const Value> operands);
  void number_built_values();
  void remove_unused();
  bool built_lacked_op() const;
  void count_uses(Value v, int64_t change);
  void move_uses(Value from, Value to, uint32_t count);

  Shader &shader_;
  const NativeOps &ops_;
  Builder b_;
  Folder folder_;
  ValueScopes scopes_;
  std::optional<ValueTable> values_;
  ValueMap<uint32_t> uses_; // by live instructions
  Vec<Value> work_list_;
  Vec<Value> unused_; // instructions that have been without a use, and may have gained one since
  int64_t cost_ = 0;  // the change in the count of live ALU ops
  Value current_;
  Value last_settled_; // what lies between it and `current_` is a proposal
  bool changed_ = false;
};

} // namespace weft::opt
