// The bodies of the passes in weft/passes.h. They throw where those return an error.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

void inline_calls(Shader &shader);
void split_aggregates(Shader &shader);
void promote_locals(Shader &shader);
void simplify(Shader &shader);
void remove_dead_code(Shader &shader);
bool propagate_invariance(Shader &shader);

} // namespace weft::opt
