// Moves cheap instructions down to their first use, which shortens the lives of their registers.
//
//   %a = load_buffer 0, 16                    A
//   %b = fmul %a, 2                    ->     if %p {
//   A                                           %a = load_buffer 0, 16;  %b = fmul %a, 2;  use %b
//   if %p { use %b }                          }
//
// An instruction sinks into the innermost region that holds all its uses, but never into a loop. It
// stays where sinking would keep more registers alive than it frees. The walk goes backwards, so a
// whole chain follows its last link, and an instruction with no use and no effect is removed.
#include <weft/edit.h>
#include <weft/passes.h>
#include <weft/regions.h>

namespace weft {

namespace {

class Sinker {
public:
  explicit Sinker(Shader &shader)
      : shader_(shader), tree_(shader), uses_(shader), fronts_(shader) {}

  bool run() {
    bool changed = false;
    for (Value v = shader_.last(); v;) {
      const Value previous = shader_.previous(v);
      if (!uses_[v].first && !shader_.is(v, Trait::structure) && can_remove(shader_, v)) {
        shader_.remove(std::exchange(v, previous));
        changed = true;
        continue;
      }
      Value anchor = position_before(shader_, v);
      if (is_cheap(v)) {
        if (const Value target = find_target(v); is_worth_moving(v, target)) {
          const Value front = fronts_[target] ? fronts_[target] : target;
          changed |= shader_.next(v) != front;
          shader_.move_before(front, v, v);
          fronts_[target] = v;
          anchor = target;
        }
      }
      add_uses(v, anchor);
      v = previous;
    }
    return changed;
  }

private:
  // The tree does not follow the moves. So an instruction that has moved is known by its anchor,
  // the next one that has not.
  struct Uses {
    Value first;
    uint32_t first_position;
    uint32_t last_position;
    bool feeds_convergent;
  };

  void add_uses(Value v, Value anchor) {
    const bool feeds_convergent = shader_.is(v, Trait::convergent) || uses_[v].feeds_convergent;
    const uint32_t position = tree_.position(anchor);
    for (const Value operand : shader_.operands(v)) {
      Uses &uses = uses_[operand];
      uses.first = !uses.first || position < uses.first_position ? anchor : uses.first;
      uses.first_position = uses.first == anchor ? position : uses.first_position;
      uses.last_position = std::max(uses.last_position, position);
      uses.feeds_convergent |= feeds_convergent;
    }
  }

  bool is_cheap(Value v) const {
    return !shader_.is(v, Trait::structure) && !shader_.is(v, Trait::texture) &&
           shader_.type(v).is_plain() && can_reorder(shader_, v);
  }

  // The first use, or the construct that holds it. A derivative may read its operand from lanes
  // that skip the branch, so what it needs stays outside.
  Value find_target(Value v) const {
    constexpr uint32_t most_levels = 64;
    const Uses uses = uses_[v];
    if (tree_.depth(uses.first) > tree_.depth(v) + most_levels)
      return {};
    Value target = uses.first;
    for (Value at = target; tree_.depth(at) > tree_.depth(v);) {
      const Value region = tree_.region_of(at);
      at = tree_.construct_around(at);
      if (shader_.op(at) == Op::loop || uses.feeds_convergent ||
          uses.last_position >= tree_.position(shader_.next_label(region)))
        target = at;
    }
    return target;
  }

  // A value that is read from memory which never changes will sink too.
  bool follows_freely(Value v) const {
    if (shader_.op(v) == Op::extract)
      v = shader_.operand(v, 0);
    return is_global(shader_.op(v)) || (shader_.is(v, Trait::reads) && is_cheap(v));
  }

  bool is_worth_moving(Value v, Value target) const {
    if (!target)
      return false;
    if (shader_.operands(v).size() <= shader_.type(v).components())
      return true;
    const uint32_t position = tree_.position(target);
    uint32_t extended = 0; // the operands that would have to live longer
    Value previous;
    for (const Value operand : shader_.operands(v)) {
      if (operand != std::exchange(previous, operand) && uses_[operand].last_position < position &&
          !follows_freely(operand))
        ++extended;
    }
    return extended <= shader_.type(v).components();
  }

  Shader &shader_;
  const RegionTree tree_;
  ValueMap<Uses> uses_;
  ValueMap<Value> fronts_; // by anchor: the first of the instructions that have moved before it
};

} // namespace

Result<bool> pass::sink_instructions(Shader &shader, const PipelineOptions &) {
  return Sinker(shader).run();
}

} // namespace weft
