// Splits AmberScript into commands, their words, and the blocks of text between them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft::tools {

class AmberScanner {
public:
  struct Block {
    std::string_view text;
    uint64_t first_line; // from 1
  };

  explicit AmberScanner(std::string_view text) : rest_(text) {}

  // Passes over the rest of this command. False at the end of the script.
  bool next_command();
  // Where the command starts, from 0, and the text of that line.
  uint64_t command_line() const { return command_line_; }
  std::string_view command_text() const { return command_text_; }

  bool has_word() const { return word_.has_value(); }
  // Without its quotes and escapes. Throws Error, naming `what`, at the end of the command.
  std::string word(const char *what);
  bool take(std::string_view keyword);
  void expect(const char *keyword);

  // The text from the line after this command up to END. Throws Error if there is none.
  Block block();

private:
  void read_word();
  std::string read_quoted();
  void skip(size_t count);

  std::string_view rest_;
  uint64_t line_ = 0; // that `rest_` starts in, from 0
  uint64_t command_line_ = 0;
  std::string_view command_text_;
  std::optional<std::string> word_; // the next of this command
};

} // namespace weft::tools
