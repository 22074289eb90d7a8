// Decodes UTF-8 and UTF-16, with or without a byte-order mark.
#include "tools/input/encoding.h"

#include <algorithm>
#include <utility>

namespace weft::tools {
namespace {

constexpr uint32_t replacement_character = 0xfffd;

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

} // namespace weft::tools
