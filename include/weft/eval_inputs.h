// Makes up the inputs that a run lacks.
#pragma once

#include <weft/eval.h>

namespace weft::eval {

// Returns small random values for the stage inputs, descriptors, push constants and memory that
// `given` lacks, and nothing that it has. It runs the shader to find how much is read. `varying`,
// which has a fragment shader's interpolated floats, is bilinear over the rectangle.
WEFT_API Result<Inputs> make_up_inputs(const Shader &shader, const Inputs &given, uint64_t seed,
                                       const RunOptions &options = {});

} // namespace weft::eval
