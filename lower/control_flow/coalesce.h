// Chooses the params that share a register.
#pragma once

#include <weft/shader.h>

namespace weft {

// For each param, the one that stands for all with its register. No two params of one label share.
ValueMap<Value> coalesce_params(const Shader &shader);

} // namespace weft
