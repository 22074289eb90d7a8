// Cuts IR text into words, strings and marks, and knows which line it is on.
#pragma once

#include <weft/enums.h>
#include <weft/vec.h>

namespace weft {

// A `take` moves on if the thing comes next; an `expect` throws Error if it does not. Spaces and
// comments are passed over, but only skip_lines() passes the end of a line.
class Scanner {
public:
  explicit Scanner(std::string_view text);

  uint32_t line() const { return line_; }
  bool at_end() const { return rest_.empty(); }
  char peek() const { return rest_.empty() ? '\n' : rest_[0]; }
  // A statement ends with its line, or at a closing brace.
  bool at_statement_end() const { return peek() == '\n' || peek() == '}'; }
  void skip_lines();

  // A word is a name or a number; it is empty if neither comes next.
  std::string_view peek_word() const;
  bool take(char mark);
  bool take(std::string_view word);
  void expect(char mark);
  void expect_statement_end() const;
  std::string_view expect_word(const char *what);
  // The word that follows a mark such as '%'.
  std::string_view expect_label(char mark);
  uint32_t expect_number(uint32_t largest = UINT32_MAX);
  uint32_t expect_choice(NameList names, std::string_view what);
  template <class Enum> Enum expect_choice(std::string_view what) {
    return static_cast<Enum>(expect_choice(names_of<Enum>, what));
  }
  // Unescapes the string into `room`.
  std::string_view expect_string(Vec<char> &room);

  [[noreturn]] void expected(std::string_view what) const;

private:
  void advance(size_t count);

  std::string_view rest_;
  uint32_t line_ = 1;
};

// Text from the input, cut short and with nothing in it that a terminal would act on.
std::string excerpt(std::string_view text);

} // namespace weft
