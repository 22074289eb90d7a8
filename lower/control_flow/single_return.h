// Gives the entry point one `return`, at its end.
#pragma once

#include <weft/shader.h>

namespace weft {

// Early returns become exits of a block around the whole function. Returns whether there were any.
//
//   if c { return }  rest    ->    block { if c { exit block }  rest; exit block }  return
bool return_only_at_end(Shader &shader);

} // namespace weft
