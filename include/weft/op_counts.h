// How many instructions of each op a shader has, so that a pass can stop before it walks.
#pragma once

#include <weft/op.h>
#include <weft/vec.h>

#include <algorithm>

namespace weft {

// An instruction counts from when it is made until it is removed, even if it is never inserted. So
// a count may be too high, but it is never too low.
class OpCounts {
public:
  uint32_t operator[](Op op) const { return counts_[index_of(op)]; }

  // Whether `holds(op)` is true of some op whose count is not 0.
  template <class Predicate> bool any(Predicate holds) const {
    for (const Op op : seen_) {
      if ((*this)[op] != 0 && holds(op))
        return true;
    }
    return false;
  }

private:
  friend class Shader;
  friend struct ShaderInternals;

  explicit OpCounts(Context &context) : counts_(context), seen_(context) {}

  static uint32_t index_of(Op op) { return static_cast<uint32_t>(op) % op_number_limit; }

  void add(Op op) {
    if (counts_[index_of(op)]++ == 0) [[unlikely]]
      add_to_seen(op);
  }
  [[gnu::noinline]] void add_to_seen(Op op) {
    if (std::ranges::find(seen_, op) == seen_.end())
      seen_.push_back(op);
  }
  void remove(Op op) { --counts_[index_of(op)]; }

  Vec<uint32_t> counts_; // by op
  Vec<Op> seen_;         // the ops that have had a count
  uint32_t widths_ = 0;  // of their scalars and vectors, or-ed together
  uint32_t bound_ = 0;   // the values from this one on have not been counted yet
};

} // namespace weft
