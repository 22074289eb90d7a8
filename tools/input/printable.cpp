// Spells out the bytes that a terminal, JSON or XML would not take as they are.
#include "tools/input/printable.h"

#include <fmt/core.h>

#include <cstdint>

namespace weft::tools {
namespace {

// The length of the printable character that `bytes` starts with, or 0.
size_t printable_length(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80)
    return (lead >= ' ' && lead != 0x7f) || lead == '\n' || lead == '\t' ? 1 : 0;
  const size_t length = lead >= 0xf8   ? 0
                        : lead >= 0xf0 ? 4
                        : lead >= 0xe0 ? 3
                        : lead >= 0xc0 ? 2
                                       : 0;
  if (length == 0 || bytes.size() < length)
    return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : bytes.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000}; // 0x80 to 0x9f are controls
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  const bool banned_in_xml = code == 0xfffe || code == 0xffff;
  // These end a line, or turn the direction of the text that follows.
  const bool rearranges = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool in_range = code >= smallest[length] && code <= 0x10ffff;
  return in_range && !surrogate && !banned_in_xml && !rearranges ? length : 0;
}

} // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    size_t run = 0;
    while (run < bytes.size()) {
      const size_t length = printable_length(bytes.substr(run));
      if (length == 0)
        break;
      run += length;
    }
    text += bytes.substr(0, run);
    if (run < bytes.size())
      text += fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[run++]));
    bytes.remove_prefix(run);
  }
  return text;
}

std::string printable_line(std::string_view bytes) {
  std::string text;
  for (const char c : printable(bytes))
    text += c == '\n' ? "\\x0a" : c == '\t' ? "\\x09" : std::string_view(&c, 1);
  return text;
}

// By hand, because building a JSON object for each record costs as much as translating its shader.
std::string json_string(std::string_view bytes) {
  std::string line = "\"";
  for (const char c : printable(bytes)) {
    if (c == '"' || c == '\\' || c == '\n' || c == '\t')
      line += '\\';
    line += c == '\n' ? 'n' : c == '\t' ? 't' : c;
  }
  return line + '"';
}

} // namespace weft::tools
