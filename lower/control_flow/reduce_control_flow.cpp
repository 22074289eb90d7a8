// Leaves only `if` and `loop`, no exit past the innermost loop, and one `return`, at the end.
//
// Early returns first become exits of a block. Exit legalization then removes that block with all
// others. It keeps flags and arguments in new locals, which the clean-up promotes.
#include "lower/control_flow/legalize_exits.h"
#include "lower/control_flow/single_return.h"

#include <weft/passes.h>

namespace weft {

Result<bool> pass::reduce_control_flow(Shader &shader, const PipelineOptions &) {
  const bool had_early_return = return_only_at_end(shader);
  return legalize_exits(shader, ExitPolicy::if_and_loop) || had_early_return;
}

} // namespace weft
