// Which bytes of the push constants a shader reads.
#pragma once

#include <weft/shader.h>

namespace weft {

struct ByteRange {
  uint32_t start = 0;
  uint32_t end = 0;
};
// Before or after lower_memory(). Behind a dynamic index, it takes in all that the index may reach.
ByteRange push_constants_read(const Shader &shader);

} // namespace weft
