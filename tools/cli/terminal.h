// Messages for a person, coloured only on a terminal.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace weft::tools {

enum class Colour : uint8_t { red = 31, green = 32, yellow = 33 };

// Whether `stream` is a terminal that understands escape sequences.
bool is_terminal(std::FILE *stream);
// `text`, in colour if `stream` is a terminal and NO_COLOR is not set.
std::string paint(std::FILE *stream, Colour colour, std::string_view text);

// "1 file", "2 files".
std::string counted(uint64_t count, std::string_view noun);

// Each writes a line to standard error. The message may hold any bytes.
void print_error(std::string_view message);
void print_note(std::string_view message);

} // namespace weft::tools
