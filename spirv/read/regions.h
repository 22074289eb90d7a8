// Tracks which of the IR's regions are open while a function is read.
//
// SPIR-V lets a value be used wherever its definition dominates, but the IR only inside the region
// that defines it. So regions are numbered as they open, and each id records the region of its
// definition. Region 0 is the module, and never closes.
#pragma once

#include "support/fail.h"

#include <weft/vec.h>

namespace weft::spirv {

class RegionTracker {
public:
  explicit RegionTracker(Context &context) : is_open_(context) { is_open_.push_back(true); }

  uint32_t current() const { return current_; }
  bool is_open(uint32_t region) const { return is_open_[region]; }
  // The outermost region of the function that is being read, or 0 among the declarations.
  uint32_t function_region() const { return function_region_; }
  bool in_function() const { return function_region_ != 0; }

  void begin_function() {
    open_region();
    function_region_ = current_;
  }
  void end_function() { is_open_[function_region_] = false; }

  // A construct has one region after another. It goes back to `outer_region` at its end.
  void begin_construct() {
    check_nesting(1);
    ++depth_;
  }
  void end_construct(uint32_t outer_region) {
    --depth_;
    current_ = outer_region;
  }
  void open_region() {
    current_ = is_open_.size();
    is_open_.push_back(true);
  }
  void close_region() { is_open_[current_] = false; }

  // Refuses the module unless `levels` more constructs may be nested here.
  void check_nesting(uint32_t levels) const {
    const uint32_t limit = is_open_.context().limits.nesting;
    if (depth_ + levels > limit)
      over_limit(limit, "nested constructs", "nesting");
  }

private:
  Vec<bool> is_open_;
  uint32_t current_ = 0;
  uint32_t function_region_ = 0;
  uint32_t depth_ = 0; // of open constructs
};

} // namespace weft::spirv
