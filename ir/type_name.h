// Spells a type for a message, as the text form does.
#pragma once

#include <weft/shader.h>

namespace weft {

// A structure is given by its name alone, and an invalid type as a number.
std::string type_name(const Shader &shader, Type type);

} // namespace weft
