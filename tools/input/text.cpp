// Decodes text, takes it apart, and makes any bytes fit to print.
#include "tools/input/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace weft::tools {
namespace {

constexpr uint32_t replacement_character = 0xfffd;
constexpr std::string_view blanks = " \t\n\r\f\v";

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

// Without a byte-order mark, UTF-16 shows in the zero half of each ASCII character.
bool has_zero_halves(std::string_view bytes, size_t half) {
  for (size_t i = 0; i < std::min<size_t>(bytes.size(), 16); ++i)
    if ((bytes[i] == 0) != (i % 2 == half))
      return false;
  return bytes.size() >= 4;
}

} // namespace

std::string_view TextDecoder::start(std::string_view bytes) {
  const bool little_mark = bytes.starts_with("\xff\xfe");
  const bool big_mark = bytes.starts_with("\xfe\xff");
  if (little_mark || has_zero_halves(bytes, 1))
    encoding_ = Encoding::utf16_little;
  else if (big_mark || has_zero_halves(bytes, 0))
    encoding_ = Encoding::utf16_big;
  else
    encoding_ = Encoding::utf8;
  return bytes.substr(little_mark || big_mark ? 2 : bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

void TextDecoder::append(std::string_view bytes, std::string &text) {
  if (encoding_ == Encoding::unknown)
    bytes = start(bytes);
  if (encoding_ == Encoding::utf8)
    append_utf8(bytes, text);
  else
    append_utf8(from_utf16(bytes), text);
}

void TextDecoder::append_utf8(std::string_view bytes, std::string &text) {
  while (!bytes.empty()) {
    if (std::exchange(after_return_, false) && bytes[0] == '\n')
      bytes.remove_prefix(1);
    const size_t end = bytes.find('\r');
    text += bytes.substr(0, end);
    if (end == std::string_view::npos)
      return;
    text += '\n';
    after_return_ = true;
    bytes.remove_prefix(end + 1);
  }
}

std::string TextDecoder::from_utf16(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (!odd_byte_) {
      odd_byte_ = static_cast<uint8_t>(byte);
      continue;
    }
    const uint32_t first = *odd_byte_;
    const uint32_t second = static_cast<uint8_t>(byte);
    odd_byte_.reset();
    const uint32_t unit =
        encoding_ == Encoding::utf16_little ? second << 8 | first : first << 8 | second;
    const uint32_t high = std::exchange(high_surrogate_, 0);
    const bool is_low = (unit & 0xfc00) == 0xdc00;
    if ((high != 0) != is_low)
      append_code_point(text, replacement_character);
    if ((unit & 0xfc00) == 0xd800)
      high_surrogate_ = unit;
    else if (!is_low)
      append_code_point(text, unit);
    else if (high != 0)
      append_code_point(text, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
  }
  return text;
}

std::string decode_text(std::string_view bytes) {
  std::string text;
  TextDecoder().append(bytes, text);
  return text;
}

void append_code_point(std::string &text, uint32_t code_point) {
  constexpr uint32_t lead_bits[] = {0, 0xc0, 0xe0, 0xf0};
  uint32_t more = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  text += static_cast<char>(lead_bits[more] | code_point >> 6 * more);
  while (more-- > 0)
    text += static_cast<char>(0x80 | (code_point >> 6 * more & 0x3f));
}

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

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos)
    return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string_view take_line(std::string_view &text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of(separators));
    if (!part.empty())
      parts.push_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

std::string_view after_comments(std::string_view text, std::string_view comment) {
  for (text = trim(text); text.starts_with(comment); text = trim(text))
    take_line(text);
  return text;
}

std::string_view after_c_comments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    if (text.starts_with("//"))
      take_line(text);
    else if (text.starts_with("/*"))
      text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
    else
      return text;
  }
}

uint64_t count_newlines(std::string_view text) {
  return static_cast<uint64_t>(std::ranges::count(text, '\n'));
}

std::optional<uint64_t> to_number(std::string_view text, int base) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    text.remove_prefix(2);
    base = 16;
  }
  uint64_t number = 0;
  const char *const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number, base);
  if (error != std::errc() || end != last)
    return std::nullopt;
  return number;
}

Error at_line(Error error, std::string_view text, uint64_t line, uint64_t first_line) {
  constexpr size_t longest_shown = 160;
  for (uint64_t i = 0; i < line && !text.empty(); ++i)
    take_line(text);
  const std::string_view shown = trim(take_line(text));
  const std::string place = fmt::format("line {}", first_line + line);
  error.source = error.source.empty() ? place : place + ": " + error.source;
  if (!shown.empty())
    error.cause += fmt::format("\n{:5} | {}{}", first_line + line, shown.substr(0, longest_shown),
                               shown.size() > longest_shown ? "..." : "");
  return error;
}

} // namespace weft::tools
