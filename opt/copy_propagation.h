// Copy propagation through the instructions that only move components or recast a pointer.
#pragma once

#include <weft/shader.h>

namespace weft::opt {

// Returns an existing value or a constant that equals `v`, or `v` itself if it was changed in
// place, or none if nothing changed. It makes no instruction.
Value propagate_copies(Shader &shader, Value v);

} // namespace weft::opt
