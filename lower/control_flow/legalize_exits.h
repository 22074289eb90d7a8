// Three passes that together make every jump one that a given consumer can express.
//
// In the IR a jump may name any enclosing construct. SPIR-V and most back ends allow less. Each
// pass takes verified IR and leaves verified IR, is linear in the size of the shader, returns
// whether it changed anything, and throws Error past a limit.
#pragma once

#include <weft/shader.h>

namespace weft {

// The jumps that may remain. Under every policy an `if` is left only from the end of one of its
// own arms, `continue` and a loop's `exit` name the innermost loop, and a continuing region is
// entered at its start and left at its end. Terminators that name no construct, such as `return`,
// stay where they are.
enum class ExitPolicy : uint8_t {
  // SPIR-V's structured rules. A block counts as a switch. The exit of a switch names the innermost
  // one, with no loop in between; a case falls through only at its own end; and a continuing region
  // may end in a ConditionalJump between `repeat` and the loop's exit.
  spirv,
  // No switch and no block, and every continuing region ends in its only `repeat`.
  if_and_loop,
  // As if_and_loop, but blocks stay, for remove_blocks() to take away.
  if_loop_and_block,
};

// Step 1, unless the policy is SPIR-V's: turns each switch into a series of ifs.
bool lower_switches(Shader &shader, ExitPolicy policy);

// Step 2: adds a block wherever a jump leaves an if, a case or a continuing region early, and
// removes the blocks that no jump needs. For ExitPolicy::if_and_loop the shader must have no
// switch, and the remaining blocks become loops.
bool place_blocks(Shader &shader, ExitPolicy policy);

// Step 3, after place_blocks(): splits each jump that crosses several loops, switches or blocks
// into jumps that leave one at a time. The arguments of such a jump travel in new locals, which
// promote_locals() turns back into values.
bool route_jumps(Shader &shader);

// The steps that `policy` needs, in order.
bool legalize_exits(Shader &shader, ExitPolicy policy);

// An `if` without results that only chooses between two jumps with different targets, so that it
// can be one conditional branch. An arm that exits the `if` stands for the terminator after it.
//
//   if @a %c { exit @loop } else { exit @a }        if %c { exit @loop } else { repeat @loop }
//   repeat @loop                                    unreachable
struct ConditionalJump {
  Value if_true;
  Value if_false;
  Value last; // the terminator after the end of the `if`
};
std::optional<ConditionalJump> as_conditional_jump(const Shader &shader, Value branch);

} // namespace weft
