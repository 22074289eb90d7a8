// Makes any bytes fit to print.
#pragma once

#include <string>

namespace weft::tools {

// Valid UTF-8 that JSON, XML and a terminal all take as it is: control characters other than tab
// and newline, and bytes that are no UTF-8, are spelled \xNN.
std::string printable(std::string_view bytes);
// The same, and so are tab and newline.
std::string printable_line(std::string_view bytes);

// In quotes, and printable.
std::string json_string(std::string_view bytes);

} // namespace weft::tools
