// The passes that do not depend on a target.
#pragma once

#include <weft/shader.h>

namespace weft {

// Each takes verified IR and leaves verified IR. After an error the shader is only fit to destroy.

// Leaves the entry point as the only function.
WEFT_API Result<> inline_calls(Shader &shader);
// Leaves no matrix, array or structure values, once dead code has gone. Needs inline_calls().
WEFT_API Result<> split_aggregates(Shader &shader);
// Turns locals and private variables into SSA values. Needs split_aggregates(). Where some have to
// stay in memory, it simplifies and tries those once more.
WEFT_API Result<> promote_locals(Shader &shader);
// Constant and branch folding, copy propagation and common subexpressions, in one walk.
WEFT_API Result<> simplify(Shader &shader);
// Also removes the locals and private variables that nothing uses.
WEFT_API Result<> remove_dead_code(Shader &shader);
// Makes `exact` the arithmetic that an invariant output depends on, and says whether any was not.
WEFT_API Result<bool> propagate_invariance(Shader &shader);

// All of the above, in that order: the part of the standard pipeline that every target shares.
WEFT_API Result<> optimize(Shader &shader);

} // namespace weft
