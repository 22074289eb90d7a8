// Makes any bytes fit to print.
#pragma once

#include <string>

namespace weft::tools {

// Valid UTF-8 that JSON, XML and a terminal all take as it is: control characters other than tab
// and newline, and bytes that are not UTF-8, are spelled \xNN.
std::string printable(std::string_view bytes, std::string_view escape = "\\x");
// The same, but tab and newline are spelled out too.
std::string printable_line(std::string_view bytes);

} // namespace weft::tools
