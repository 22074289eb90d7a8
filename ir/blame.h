// Says where in a shader an error arose.
#pragma once

#include "ir/fail.h"

#include <weft/shader.h>

namespace weft {

// Puts the instruction and its source line into an error that was thrown while working on it.
[[gnu::cold]] inline void blame(Error &error, const Shader &shader, Value instruction) {
  error.instruction = shader.info(shader.op(instruction)).name;
  if (const SourceLine line = shader.line(instruction); line.line != 0)
    error.source = join({shader.text(line.file), ":", line.line});
}

} // namespace weft
