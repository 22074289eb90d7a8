// Writes the IR as SPIR-V for Vulkan.
#pragma once

#include <weft/layout.h>

namespace weft {

struct WriteOptions {
  // The placed layout that gave the shader its flat slots. Without one, the slots that
  // apply_layout() recorded in the shader are used.
  std::optional<PipelineLayout> layout = {};
  // Whether the device computes with 16-bit floats. If not, code that only moves or stores them
  // holds them as 32-bit floats, which may flush a denormal or change a NaN.
  bool has_float16 = true;
};

// Takes verified IR, before or after the passes, and gives a module with one entry point at the
// shader's Mode::spirv_version, in the machine's byte order. Hardware conventions and the forms
// that a back end gets are modelled, so a shader lowered for any target runs on any driver. What
// SPIR-V cannot say, such as a descriptor's handle or a driver's own intrinsic, is
// ErrorKind::unsupported.
WEFT_API Result<Vec<uint32_t>> write_spirv(const Shader &shader, const WriteOptions &options = {});

} // namespace weft
