// The shaders of an Amber script, in either syntax, with the ways in which the script uses them.
#pragma once

#include "tools/input/source.h"

namespace weft::tools {

// Each looks at the start of the text.
bool is_amber_script(std::string_view text);
bool is_vk_script(std::string_view text);

// Both throw Error for a malformed script. A shader that cannot be read becomes a source with an
// error. Commands that do not affect shaders are ignored.
std::vector<Source> parse_amber_script(std::string_view text);
std::vector<Source> parse_vk_script(std::string_view text);

} // namespace weft::tools
