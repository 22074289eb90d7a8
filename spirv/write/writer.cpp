// The SPIR-V writer's entry point.
#include <weft/spirv_writer.h>

namespace weft {

Result<Vec<uint32_t>> write_spirv(const Shader & /*shader*/) {
  return Error{ErrorKind::unsupported, "this build cannot write SPIR-V"};
}

} // namespace weft
