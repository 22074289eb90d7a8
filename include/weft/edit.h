// Edits that passes share, beyond the single-instruction ones of Shader and Builder.
//
// Like the builder, these check nothing, and throw Error past a limit.
#pragma once

#include <weft/shader.h>

namespace weft {

// Removes the params that follow `opener`. Whatever used one now uses the matching argument.
WEFT_API void bind_params(Shader &shader, Value opener, Operands arguments);

// Gives a jump one more argument, after those that it has. The caller adds the param.
WEFT_API void add_argument(Shader &shader, Value jump, Value argument);

// Turns a switch whose case labels have all been removed into a block with the same results. Its
// exits now leave the block.
WEFT_API void make_block(Shader &shader, Value construct);

// Turns a block into a loop that runs once, with the same results. Its exits now leave the loop.
//
//   block @b { A }    ->    loop @b { A } continuing { repeat @b }
WEFT_API void make_loop(Shader &shader, Value block);

// Replaces a block with its contents. Its last instruction must be its only exit.
//
//   %r: T = block @b { A; exit @b(%x) }  B    ->    A  B, which uses %x for %r
WEFT_API void dissolve_block(Shader &shader, Value block);

// Throws Error if constructs nest deeper than Limits::nesting. A pass that adds constructs calls
// this when it is done.
WEFT_API void check_nesting(const Shader &shader);

} // namespace weft
