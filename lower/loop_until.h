// Builds a loop that serves some lanes in each trip, until all have left.
#pragma once

#include <weft/builder.h>

namespace weft {

// loop { if (is_served()) leave(loop) }, where `leave` ends with an exit of the loop. The params of
// that exit come next.
template <class IsServed, class Leave>
void loop_until(Builder &b, IsServed is_served, Leave leave) {
  const Value loop = b.begin_loop();
  const Value branch = b.begin_if(is_served());
  leave(loop);
  b.begin_else(branch);
  b.exit(branch);
  b.end(branch);
  b.jump(Op::continue_, loop);
  b.begin_continuing(loop);
  b.jump(Op::repeat, loop);
  b.end(loop);
}

} // namespace weft
