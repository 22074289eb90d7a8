// Writes the IR as SPIR-V for Vulkan.
#pragma once

#include <weft/shader.h>

namespace weft {

// Takes verified IR, before or after the passes, and gives a module with one entry point at the
// shader's Mode::spirv_version, in the machine's byte order. Hardware conventions are modelled, so
// a shader lowered for any target runs on any driver. What SPIR-V cannot say, such as a descriptor
// that has become an index or a driver's own intrinsic, is ErrorKind::unsupported.
WEFT_API Result<Vec<uint32_t>> write_spirv(const Shader &shader);

} // namespace weft
