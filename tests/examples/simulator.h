// Runs a listing of examples/back_end.c. It reads only the text, and shares no code with Weft's
// folding, its interpreter or its sampler.
#pragma once

#include "tests/vulkan/harness/job.h"

#include <string>

namespace weft::test {

// Runs one workgroup of a compute shader, an invocation at a time, and returns the descriptors as
// it leaves them. Textures are 2D, with nearest filtering. Throws std::runtime_error for an
// instruction that it does not model, for a register that was never written, and for an access out
// of bounds.
Results simulate(const std::string &listing, std::map<Binding, Descriptor> descriptors);

} // namespace weft::test
