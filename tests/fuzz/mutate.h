// Mutations that keep most of an input's structure, and so get past a parser's first checks.
#pragma once

#include "tests/generators/random.h"

#include <string>
#include <string_view>

namespace weft::fuzz {

// Changes whole instructions and operands. Some take material from `donor`, another module.
std::string mutate_spirv(std::string_view module, std::string_view donor,
                         generators::Random &random);

// Changes whole lines and words.
std::string mutate_text(std::string_view text, std::string_view donor, generators::Random &random);

} // namespace weft::fuzz
