// The tree of regions, and the loops in it. Each analysis holds until the shader changes.
//
// A region is named by the function, construct or label that opens it. The tree stands in for a
// dominator tree: a value can be used from its definition to the end of its region.
#pragma once

#include <weft/effects.h>

namespace weft {

class WEFT_API RegionTree {
public:
  explicit RegionTree(const Shader &shader);

  // The region that `v` stands in. A construct, its labels and its results stand in the region
  // around it. None for a function, a constant or a variable.
  Value region_of(Value v) const { return nodes_[v].region; }
  // The construct or function that `v` stands directly in.
  Value construct_around(Value v) const;
  // The innermost loop that `v` stands in, or none.
  Value loop_around(Value v) const { return nodes_[v].loop; }
  // How many constructs `v` stands in.
  uint32_t depth(Value v) const { return nodes_[v].depth; }

  // Counts up in program order, from 1.
  uint32_t position(Value v) const { return nodes_[v].position; }
  // Whether `a` comes before `b` in program order.
  bool precedes(Value a, Value b) const { return nodes_[a].position < nodes_[b].position; }
  // Whether `v` stands in `construct`, at any depth.
  bool contains(Value construct, Value v) const {
    return precedes(construct, v) && precedes(v, shader_.end_of(construct));
  }
  // Whether `user` could have `v` as an operand.
  bool is_in_scope(Value v, Value user) const;

private:
  struct Node {
    Value region;
    Value loop;
    uint32_t depth;
    uint32_t position; // in program order, from 1
  };

  const Shader &shader_;
  ValueMap<Node> nodes_;
};

// What a loop holds, with the loops inside it.
struct Loop {
  Value instruction;
  Value parent;  // the loop around it, or none
  uint32_t size; // instructions, without structure
  bool is_innermost;
  bool has_convergent;
  Set<Memory> reads;
  Set<Memory> writes;
};

class WEFT_API LoopInfo {
public:
  // `tree` must outlive it.
  LoopInfo(const Shader &shader, const RegionTree &tree);

  // In program order, so an outer loop comes before those inside it.
  std::span<const Loop> loops() const { return loops_; }
  const Loop &operator[](Value loop) const { return loops_[indices_[loop]]; }

  // Whether `v` is computed outside `loop`, or could be: it has the same value on every trip, and
  // all its operands come from outside. Moving it also needs can_speculate().
  bool is_invariant(Value loop, Value v) const;

private:
  const Shader &shader_;
  const RegionTree &tree_;
  Vec<Loop> loops_;
  ValueMap<uint32_t> indices_; // in loops_
};

// Which regions are open at the current point of a forward walk. A pass that changes the structure
// as it goes uses this in place of a RegionTree.
class OpenRegions {
public:
  // Region 0 lies around all functions, and is always open.
  using Id = uint32_t;

  explicit OpenRegions(Context &context)
      : is_open_(context, 1, true), open_(context), levels_(context) {}

  Id current() const { return current_; }
  bool is_open(Id region) const { return is_open_[region]; }

  // Opens a region inside the current one.
  void enter() {
    levels_.push_back({current_, open_.size()});
    current_ = is_open_.size();
    is_open_.push_back(true);
    open_.push_back(current_);
  }
  // Closes the current region, and returns to the one around it.
  void leave() {
    while (open_.size() > levels_.back().first_open)
      is_open_[open_.pop_back()] = false;
    merge_into_outer();
  }
  // Returns to the region around the current one, which stays open for as long as that does.
  void merge_into_outer() { current_ = levels_.pop_back().outer; }
  // Makes the calls above for a function, a construct or a label, and ignores anything else.
  void follow(const Shader &shader, Value v) {
    if (!shader.is(v, Trait::structure))
      return;
    if (shader.is(v, Trait::label))
      leave();
    if (shader.is(v, Trait::opens) || (shader.is(v, Trait::label) && shader.op(v) != Op::end))
      enter();
  }

private:
  struct Level {
    Id outer;
    uint32_t first_open; // in open_
  };

  Vec<bool> is_open_; // by Id
  Vec<Id> open_;
  Vec<Level> levels_;
  Id current_ = 0;
};

} // namespace weft
