// Gathers a shader's information at any point of the pipeline, by lowering a copy where needed.
#include "analysis/info.h"

#include <weft/driver.h>
#include <weft/passes.h>

namespace weft {

Result<ShaderInfo> gather_info(const Shader &shader) {
  return attempt([&] {
    if (is_interface_lowered(shader))
      return gather_lowered_info(shader);
    Shader lowered = shader.clone();
    optimize(lowered).value();
    lower_interface(lowered).value();
    return gather_lowered_info(lowered);
  });
}

} // namespace weft
