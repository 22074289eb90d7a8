// Reductions and scans from ballots and shuffles.
#pragma once

#include "lower/subgroups/ballots.h"

namespace weft {

// Builds what replaces `v`, which is `reduce`, `inclusive_scan` or `exclusive_scan`.
Value lower_reduction(Builder &b, Ballots &ballots, Value v);

} // namespace weft
