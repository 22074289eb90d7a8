// How the text form spells labels, strings and numbers, in both directions.
#pragma once

#include <weft/text.h>

namespace weft {

inline constexpr uint32_t text_version = 1;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

// The short, plain part of a name that a label is made from; it may be empty.
std::string_view stem_of(std::string_view name);
// The name that a label stands for: "color" for "color.1", and none for "12".
std::string_view name_in(std::string_view label);

void append_quoted(std::string &text, std::string_view bytes);

// A scalar's shortest exact spelling, with no mark of its type. A NaN is its bits, in hexadecimal.
void append_scalar(std::string &text, Type type, uint64_t bits);
// Decimal, or hexadecimal after "0x".
std::optional<uint64_t> whole_number(std::string_view word);

} // namespace weft
