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
  RewriteWalk(Shader &shader, const NativeOps &ops);

  // Calls `rewrite(v)` on each live instruction that has no equal before it, structure included.
  // Where that replaces `v`, the walk goes on with the new instructions. Otherwise it calls
  // `keep(v)`. Returns whether the shader changed.
  template <class Rewrite, class Keep> bool run(Rewrite rewrite, Keep keep) {
    with_error_location(shader_, [&](Value &at) {
      for (at = shader_.first(); at;) {
        const Value before = shader_.previous(at);
        const bool is_live = arrive_at(at);
        if (is_live && !merge_with_equal(at))
          rewrite(at);
        if (shader_.op(at) == Op::none) {
          at = shader_.next(before);
          continue;
        }
        if (is_live) {
          add(at);
          keep(at);
        }
        at = shader_.next(at);
      }
    });
    return changed_;
  }

  // Builds before the current instruction.
  Builder &builder() { return b_; }
  // As Builder::emit(), but it folds constants.
  Value emit(Op op, Type type, ValueList operands, Attrs attrs = {}) {
    return folder_.folded(b_.emit(op, type, operands, attrs));
  }

  // Decides on `result`, and on all that has been built since the last decision. It refuses, and
  // removes all that, if the count of ALU ops would rise by more than `growth`, or if an op that
  // the back end lacks would come in. If it accepts, the caller replaces the current instruction.
  bool accept(Value result, int growth = 0);
  // Replaces the current instruction, if there is a result and accept() agrees.
  bool offer(Value result, int growth = 0);
  void set_operand(Value v, uint32_t index, Value operand);

  uint32_t uses(Value v) const { return uses_[v]; }
  // Whether the current instruction may take `operand` apart. That removes it, and moves no work
  // into a loop.
  bool is_private(Value operand) const {
    return uses(operand) == 1 && scopes_.is_in_current_region(operand);
  }
  const NativeOps &ops() const { return ops_; }

private:
  bool is_removable(Value v) const;
  bool arrive_at(Value v);
  bool merge_with_equal(Value v);
  void add(Value v);
  Value first_built() const;
  void number_built_values();
  bool built_lacked_op() const;
  void count_uses(Value v, int64_t change);
  void move_uses(Value from, Value to, uint32_t count);

  Shader &shader_;
  NativeOps ops_;
  Builder b_;
  Folder folder_;
  ValueScopes scopes_;
  ValueTable values_;
  ValueMap<uint32_t> uses_; // by live instructions
  Vec<Value> work_list_;
  int64_t cost_ = 0; // the change in the count of live ALU ops
  Value current_;
  Value last_settled_; // what lies between it and `current_` is a proposal
  bool changed_ = false;
};

} // namespace weft::opt
