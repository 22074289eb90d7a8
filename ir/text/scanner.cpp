// Cuts IR text into words, strings and marks.
#include "ir/text/scanner.h"

#include "ir/text/spelling.h"
#include "support/fail.h"

#include <algorithm>

namespace weft {

namespace {

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '+'; }

// Takes what follows a backslash from the front of `rest`.
char unescape(std::string_view &rest) {
  const char c = rest.empty() ? '\0' : rest[0];
  if (c == 'x' && rest.size() >= 3) {
    const char digits[] = {'0', 'x', rest[1], rest[2]};
    rest.remove_prefix(3);
    if (const uint64_t byte = whole_number({digits, 4}).value_or(0); byte != 0)
      return static_cast<char>(byte);
  } else if (c == 'n' || c == '"' || c == '\\') {
    rest.remove_prefix(1);
    return c == 'n' ? '\n' : c;
  }
  malformed(R"(the escapes in a string are \n, \", \\ and \x01 to \xff)");
}

} // namespace

Scanner::Scanner(std::string_view text) : rest_(text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  advance(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

void Scanner::advance(size_t count) {
  rest_.remove_prefix(count);
  while (peek() == ' ' || peek() == '\t' || peek() == '\r')
    rest_.remove_prefix(1);
  if (rest_.starts_with("//"))
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
}

void Scanner::skip_lines() {
  while (rest_.starts_with('\n')) {
    advance(1);
    line_ += rest_.empty() ? 0 : 1;
  }
}

std::string_view Scanner::peek_word() const {
  size_t length = 0;
  while (length < rest_.size() && is_in_word(rest_[length]))
    ++length;
  return rest_.substr(0, length);
}

bool Scanner::take(char mark) {
  if (!rest_.starts_with(mark))
    return false;
  advance(1);
  return true;
}

bool Scanner::take(std::string_view word) {
  if (!rest_.starts_with(word) || peek_word().size() != word.size())
    return false;
  advance(word.size());
  return true;
}

void Scanner::expect(char mark) {
  if (!take(mark))
    expected(std::string{'\'', mark, '\''});
}

void Scanner::expect_statement_end() const {
  if (!at_statement_end())
    expected("the end of the line");
}

std::string_view Scanner::expect_word(const char *what) {
  const std::string_view word = peek_word();
  if (word.empty())
    expected(what);
  advance(word.size());
  return word;
}

std::string_view Scanner::expect_label(char mark) {
  expect(mark);
  return expect_word("a label");
}

uint32_t Scanner::expect_number(uint32_t largest) {
  const std::optional<uint64_t> number = whole_number(peek_word());
  if (!number || *number > largest)
    expected(join({"a number from 0 to ", largest}));
  advance(peek_word().size());
  return static_cast<uint32_t>(*number);
}

uint32_t Scanner::expect_choice(NameList names, std::string_view what) {
  const std::optional<uint32_t> index = names.find(peek_word());
  if (!index)
    expected(what);
  advance(peek_word().size());
  return *index;
}

std::string_view Scanner::expect_string(Vec<char> &room) {
  if (peek() != '"')
    expected("a string");
  room.clear();
  std::string_view rest = rest_.substr(1);
  while (!rest.starts_with('"')) {
    if (rest.empty() || rest[0] == '\n' || rest[0] == '\0')
      malformed("the string has no closing quote");
    const char c = rest[0];
    rest.remove_prefix(1);
    room.push_back(c == '\\' ? unescape(rest) : c);
  }
  advance(rest_.size() - rest.size() + 1);
  return {room.data(), room.size()};
}

void Scanner::expected(std::string_view what) const {
  if (peek() == '\n')
    malformed("expected ", what, ", not the end of the ", at_end() ? "text" : "line");
  const std::string_view word = peek_word();
  malformed("expected ", what, ", not '", excerpt(word.empty() ? rest_.substr(0, 1) : word), "'");
}

std::string excerpt(std::string_view text) {
  constexpr size_t longest = 160;
  std::string shown(text.substr(0, longest));
  for (char &c : shown)
    c = c == '\t' ? ' ' : c < ' ' || c > '~' ? '?' : c;
  return text.size() > longest ? shown + "..." : shown;
}

} // namespace weft
