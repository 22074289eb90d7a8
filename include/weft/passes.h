// The passes that do not depend on a target. weft/passes.def lists all passes, and weft/pipeline.h
// runs them by name.
#pragma once

#include <weft/shader.h>

namespace weft {

// Each takes verified IR, leaves verified IR, and says whether it changed the shader. After an
// error the shader is only fit to destroy.

// Leaves the entry point as the only function.
WEFT_API Result<bool> inline_calls(Shader &shader);
// Leaves no matrix, array or structure values, once dead code has gone. Needs inline_calls().
WEFT_API Result<bool> split_aggregates(Shader &shader);
// Turns locals and private variables into SSA values. Needs split_aggregates().
WEFT_API Result<bool> promote_locals(Shader &shader);
// Constant and branch folding, copy propagation and common subexpressions, in one walk.
WEFT_API Result<bool> simplify(Shader &shader);
// Also removes the locals and private variables that nothing uses.
WEFT_API Result<bool> remove_dead_code(Shader &shader);
// Gives image intrinsics the access flags of variables that the passes above brought into sight.
WEFT_API Result<bool> infer_image_access(Shader &shader);
// Makes `exact` the arithmetic that an invariant output depends on.
WEFT_API Result<bool> propagate_invariance(Shader &shader);

// All of the above, in that order: the part of the standard pipeline that every target shares.
WEFT_API Result<> optimize(Shader &shader);

struct PipelineOptions;

// The bodies of Weft's own passes, which have the form of Pass::run. Only the pass manager calls
// them, and the library does not export them.
namespace pass {
#define WEFT_PASS(name, ...) Result<bool> name(Shader &shader, const PipelineOptions &options);
#include <weft/passes.def>
} // namespace pass

} // namespace weft
