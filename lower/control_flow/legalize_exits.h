// Rewrites control flow so that every jump is one that a given consumer can express.
#pragma once

#include <weft/shader.h>

namespace weft {

// Under both policies an `if` is left only from the end of one of its own arms, `continue` and a
// loop's `exit` name the innermost loop, and a continuing region is entered at its start and left
// at its end. Terminators that name no construct, such as `return`, stay where they are.
enum class ExitPolicy : uint8_t {
  // SPIR-V's structured rules. A block counts as a switch. The exit of a switch names the innermost
  // one, with no loop in between; a case falls through only at its own end; and a continuing region
  // may end in a Fork between `repeat` and the loop's exit.
  spirv,
  // No switch and no block, and every continuing region ends in its only `repeat`.
  if_and_loop,
};

// Takes verified IR and leaves verified IR; throws Error. A jump that has to be made in several
// steps carries its arguments in new locals, which promote_locals() turns back into values.
void legalize_exits(Shader &shader, ExitPolicy policy);

// An `if` without results that does nothing but choose between two jumps to different places:
//
//   if c { exit loop } else { exit if }  repeat      if c { exit loop } else { repeat } unreachable
struct Fork {
  Value if_true;
  Value if_false;
  Value last; // the terminator after its end
};
std::optional<Fork> as_fork(const Shader &shader, Value branch);

} // namespace weft
