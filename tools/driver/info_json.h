// What --emit json writes.
#pragma once

#include <weft/shader.h>

namespace weft::tools {

// The shader's information, as docs/reference/analyses.md lists it. Throws Error.
std::string info_to_json(const Shader &shader);

} // namespace weft::tools
