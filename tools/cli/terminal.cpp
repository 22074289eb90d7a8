// Messages for a person, coloured only on a terminal.
#include "tools/cli/terminal.h"

#include "tools/input/printable.h"
#include "tools/system/system.h"

#include <fmt/format.h>

#include <cstdlib>

namespace weft::tools {
namespace {

std::string_view environment(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

void print_line(Colour colour, std::string_view label, std::string_view message) {
  const std::string line =
      fmt::format("weft: {}: {}\n", paint(stderr, colour, label), printable(message));
  std::fputs(line.c_str(), stderr);
}

} // namespace

bool is_terminal(std::FILE *stream) {
  return goes_to_terminal(stream) && environment("TERM") != "dumb";
}

std::string paint(std::FILE *stream, Colour colour, std::string_view text) {
  if (!is_terminal(stream) || !environment("NO_COLOR").empty())
    return std::string(text);
  return fmt::format("\x1b[1;{}m{}\x1b[0m", static_cast<int>(colour), text);
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_error(std::string_view message) { print_line(Colour::red, "error", message); }
void print_note(std::string_view message) { print_line(Colour::yellow, "note", message); }

} // namespace weft::tools
