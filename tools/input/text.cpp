// Takes text apart.
#include "tools/input/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace weft::tools {
namespace {

constexpr std::string_view blanks = " \t\n\r\f\v";

} // namespace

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
