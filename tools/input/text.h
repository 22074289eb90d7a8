// Lines, words, comments and numbers in text.
#pragma once

#include <weft/error.h>

#include <cctype>
#include <span>
#include <vector>

namespace weft::tools {

inline bool is_digit(char c) { return std::isdigit(static_cast<uint8_t>(c)) != 0; }
// As in an identifier, so an underscore counts.
inline bool is_letter(char c) { return std::isalpha(static_cast<uint8_t>(c)) != 0 || c == '_'; }

std::string_view trim(std::string_view text);
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
// Removes the first line from `text` and returns it, without its newline.
std::string_view take_line(std::string_view &text);
// The parts between any of `separators`; none is empty.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = " \t");

// The text from the first line that is neither blank nor starts with `comment`.
std::string_view after_comments(std::string_view text, std::string_view comment);
// The text from the first thing that is neither a blank nor a comment of C.
std::string_view after_c_comments(std::string_view text);
// Whether `text` starts like "OpLoad".
inline bool starts_with_opcode(std::string_view text) {
  return text.size() > 2 && text.starts_with("Op") && text[2] >= 'A' && text[2] <= 'Z';
}
uint64_t count_newlines(std::string_view text);

inline std::span<const uint8_t> as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t *>(text.data()), text.size()};
}

// The whole of `text` as a number: hexadecimal after 0x, else in `base`.
std::optional<uint64_t> to_number(std::string_view text, int base = 10);

// Says in `error` that it lies at `line` of `text`, counted from 0, and shows that line. `text`
// starts at `first_line` of its file, counted from 1.
Error at_line(Error error, std::string_view text, uint64_t line, uint64_t first_line = 1);

} // namespace weft::tools
