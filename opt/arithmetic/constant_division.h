// Integer division and remainder by a constant, as multiplications and shifts.
#pragma once

#include "opt/arithmetic/rewrite_walk.h"

#include <weft/ranges.h>

namespace weft::opt {

// No formula has more instructions than this.
inline constexpr int most_division_steps = 12;

// Builds what the scalar division `v` gives. None, with nothing built, if its divisor is not a
// constant or is zero.
Value divide_by_constant(RewriteWalk &walk, Value v, const Ranges &ranges);

} // namespace weft::opt
