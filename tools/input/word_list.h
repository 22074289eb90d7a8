// SPIR-V written as numbers: the C arrays and hex lists of glslang, glslc, dxc and xxd.
#pragma once

#include "tools/input/source.h"

namespace weft::tools {

// Whether a list in `text` starts with SPIR-V's magic number, as a word or as four bytes.
bool is_word_list(std::string_view text);

// A binary for each such list, named after its array where there are several, up to the first
// with an error. Throws Error when there is none.
std::vector<Source> parse_word_lists(std::string_view text);

// The binary in a script's hex shader, whose numbers need no "0x". Throws Error.
std::string parse_hex_list(std::string_view text, uint64_t first_line = 1);

} // namespace weft::tools
