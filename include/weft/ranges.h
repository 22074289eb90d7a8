// Value ranges and known bits of scalars, worked out during a forward walk.
#pragma once

#include <weft/induction.h>
#include <weft/rule_table.h>

namespace weft {

using pattern::Range;

// The ranges are those at the current point of the walk, so they take in the conditions of the
// branches that lead there. The caller may rewrite the instructions that it has not yet visited.
class WEFT_API Ranges {
public:
  explicit Ranges(const Shader &shader);

  // Call this on each instruction in program order, structure included.
  void visit(Value v);

  // Of an integer or a boolean, each bound is within its type, and so are the bits that may be 1.
  Range operator[](Value v) const;
  // The bits of an integer or a boolean that can have only one value.
  std::optional<uint64_t> constant(Value v) const {
    const Range &range = ranges_[rows_[v]];
    return range.unsigned_min == range.unsigned_max ? std::optional(range.unsigned_min)
                                                    : std::nullopt;
  }
  // False if `v` may be any value of its type.
  bool is_bounded(Value v) const { return rows_[v] != 0 || shader_.op(v) == Op::constant; }

private:
  struct Undo {
    Value value;
    uint32_t row;
  };
  struct OpenConstruct {
    uint32_t first_undo;
    bool is_in_else;
  };

  void set(Value v, const Range &range);
  void visit_structure(Value v);
  void visit_exit(Value jump);
  void visit_label(Value label);
  void assume(Value condition, bool truth, uint32_t depth);
  void narrow(Value v, const Range &range);

  const Shader &shader_;
  std::optional<Inductions> inductions_; // found at the first loop
  ValueMap<uint32_t> rows_;              // in ranges_; row 0 means that nothing is known
  Vec<Range> ranges_;
  Vec<Undo> undo_; // for the ranges that hold only in an open region
  Vec<OpenConstruct> open_;
  ValueMap<uint8_t> exits_; // of a construct: a bit for each arm that reaches its end
  ValueMap<uint32_t> depths_;
};

} // namespace weft
