// Spells out the bytes that a terminal, JSON or XML would not take as they are.
#include "tools/input/printable.h"

#include <fmt/format.h>
#include <unicode/utf8.h>

namespace weft::tools {
namespace {

// A negative `code` stands for bytes that are not UTF-8.
bool is_printable(UChar32 code) {
  if (code < 0xa0)
    return (code >= ' ' && code < 0x7f) || code == '\n' || code == '\t';
  const bool banned_in_xml = code == 0xfffe || code == 0xffff;
  // These end a line, or change the direction of the text that follows.
  const bool rearranges = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return !banned_in_xml && !rearranges;
}

} // namespace

std::string printable(std::string_view bytes, std::string_view escape) {
  const auto *const data = reinterpret_cast<const uint8_t *>(bytes.data());
  std::string text;
  size_t copied = 0;
  for (size_t next = 0; next < bytes.size();) {
    const size_t start = next;
    UChar32 code = 0;
    U8_NEXT(data, next, bytes.size(), code);
    if (is_printable(code))
      continue;
    text += bytes.substr(copied, start - copied);
    for (copied = start; copied < next; ++copied)
      text += fmt::format("{}{:02x}", escape, data[copied]);
  }
  text += bytes.substr(copied);
  return text;
}

std::string printable_line(std::string_view bytes) {
  std::string text;
  for (const char c : printable(bytes))
    text += c == '\n' ? "\\x0a" : c == '\t' ? "\\x09" : std::string_view(&c, 1);
  return text;
}

} // namespace weft::tools
