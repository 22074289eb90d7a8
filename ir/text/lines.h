// Single instructions in the text form, for messages.
#pragma once

#include <weft/shader.h>

#include <string>
#include <vector>

namespace weft {

// By value: each instruction as print() shows it, without its indentation.
std::vector<std::string> print_instructions(const Shader &shader);

} // namespace weft
