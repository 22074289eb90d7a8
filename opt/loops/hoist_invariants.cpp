// Loop-invariant code motion: computes before a loop what is the same on every trip.
//
//   loop { %a = fmul %x, %y; ... }    ->    %a = fmul %x, %y;  loop { ... }
//
// One forward walk moves each instruction out of as many loops as its operands allow. It must be
// safe to speculate, since a loop may be left before it is reached, or else stand ahead of the
// loop's first branch. Code that only some trips run stays, as it may well cost nothing where it
// is.
#include <weft/edit.h>
#include <weft/effects.h>
#include <weft/passes.h>

namespace weft {

namespace {

class InvariantHoister {
public:
  explicit InvariantHoister(Shader &shader)
      : shader_(shader), depths_(shader), loops_(shader.context()), floors_(shader.context(), 1) {}

  bool run() {
    bool changed = false;
    for (const Value v : shader_.walk()) {
      depths_[v] = loops_.size();
      if (shader_.is(v, Trait::structure))
        visit_structure(v);
      else if (floors_.back() < loops_.size())
        changed |= hoist(v);
    }
    return changed;
  }

private:
  // Whether the other arm of the `if` only leaves the innermost loop.
  bool is_on_every_trip(Value branch, bool condition) const {
    return !loops_.empty() &&
           is_exit_of(shader_, arm_of(shader_, branch, !condition).last, loops_.back());
  }

  void visit_structure(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::param)
      return;
    is_at_top_ = op == Op::loop;
    const Value construct = is_label(op) ? shader_.construct_of(v) : v;
    if (is_label(op))
      floors_.pop_back();
    if (op == Op::loop)
      loops_.push_back(v);
    else if (op == Op::end && shader_.op(construct) == Op::loop)
      loops_.pop_back();
    if (op == Op::end || (!is_label(op) && !shader_.is(v, Trait::opens)))
      return;
    const bool is_conditional =
        shader_.op(construct) == Op::switch_ ||
        (shader_.op(construct) == Op::if_ && !is_on_every_trip(construct, op == Op::if_));
    floors_.push_back(is_conditional ? loops_.size() : floors_.back());
  }

  bool hoist(Value v) {
    is_at_top_ &= !is_discard(shader_.op(v));
    uint32_t depth = floors_.back();
    for (const Value operand : shader_.operands(v))
      depth = std::max(depth, depths_[operand]);
    if (depth >= loops_.size())
      return false;
    if (!can_speculate(shader_, v)) {
      if (!is_at_top_ || !can_reorder(shader_, v))
        return false;
      depth = loops_.size() - 1;
    }
    shader_.move_before(loops_[depth], v, v);
    depths_[v] = depth;
    return true;
  }

  Shader &shader_;
  ValueMap<uint32_t> depths_; // how many loops each value stands in
  Vec<Value> loops_;          // around the walk
  Vec<uint32_t> floors_;      // for each open region, the least depth that its code may move to
  bool is_at_top_ = false;    // every lane that enters the innermost loop gets here
};

} // namespace

Result<bool> pass::hoist_invariants(Shader &shader, const PipelineOptions &) {
  if (!shader.may_have(Op::loop))
    return false;
  return InvariantHoister(shader).run();
}

} // namespace weft
