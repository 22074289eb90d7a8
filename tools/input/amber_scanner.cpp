// Splits AmberScript into commands, their words, and the blocks of text between them.
#include "tools/input/amber_scanner.h"

#include "support/fail.h"
#include "tools/input/text.h"

#include <weft/enums.h>

#include <algorithm>

namespace weft::tools {
namespace {

using namespace std::literals;

constexpr std::string_view word_ends = "\n \t\r\f\v\0"sv;
constexpr std::string_view spaces = word_ends.substr(1);

constexpr NameList outer_commands{
    "ACCELERATION_STRUCTURE, BUFFER, CLEAR, CLEAR_COLOR, CLEAR_DEPTH, CLEAR_STENCIL, COPY, "
    "DERIVE_PIPELINE, DEVICE_EXTENSION, DEVICE_FEATURE, DEVICE_PROPERTY, EXPECT, IMAGE, "
    "INSTANCE_EXTENSION, PIPELINE, REPEAT, RUN, SAMPLER, SET, SHADER, STRUCT, VIRTUAL_FILE"};

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

bool at_line_end(std::string_view text) { return text.empty() || text[0] == '\n'; }

// From the first word that is not in a comment.
std::string_view from_next_word(std::string_view text) {
  for (text = after_spaces(text); text.starts_with('\n') || text.starts_with('#');
       text = after_spaces(text))
    take_line(text);
  return text;
}

// Amber stops at the first "END", even in the middle of a line or a comment, and the script runs
// only if a command or nothing follows. Other such letters, as in BLEND, are taken for source.
size_t find_block_end(std::string_view text) {
  for (size_t at = text.find("END"); at != std::string_view::npos;) {
    const std::string_view after = after_spaces(text.substr(at + 3));
    const size_t before = text.substr(0, at).find_last_not_of(spaces);
    const bool is_alone = (before == std::string_view::npos || text[before] == '\n') &&
                          (at_line_end(after) || after[0] == '#');
    const std::string_view next = from_next_word(after);
    const bool is_word = at + 3 == text.size() || next.data() != text.data() + at + 3;
    const std::string_view command = is_word ? next.substr(0, next.find_first_of(word_ends)) : "";
    if (is_alone || (is_word && (command.empty() || outer_commands.find(command))))
      return at;
    at = text.find("END", text.size() - next.size());
  }
  malformed("no END closes this; is the script cut short?");
}

} // namespace

void AmberScanner::skip(size_t count) {
  line_ += count_newlines(rest_.substr(0, count));
  rest_.remove_prefix(std::min(count, rest_.size()));
}

bool AmberScanner::next_command() {
  while (word_)
    read_word();
  while (!word_ && !rest_.empty()) {
    skip(rest_.size() - from_next_word(rest_).size());
    command_line_ = line_;
    command_text_ = rest_.substr(0, rest_.find('\n'));
    read_word();
  }
  return has_word();
}

// Leaves the newline that ends a command. A backslash before a newline joins two lines.
void AmberScanner::read_word() {
  word_.reset();
  while (!word_) {
    rest_ = after_spaces(rest_);
    if (rest_.starts_with('#'))
      skip(rest_.find('\n'));
    if (at_line_end(rest_))
      return;
    if (rest_[0] == '"') {
      word_ = read_quoted();
      return;
    }
    std::string_view text = rest_.substr(0, rest_.find_first_of(word_ends));
    const std::string_view after = after_spaces(rest_.substr(text.size()));
    if (text == "\\" && at_line_end(after)) {
      skip(rest_.size() - after.size() + 1);
      continue;
    }
    if (text.ends_with('\\') && at_line_end(after))
      text.remove_suffix(1);
    word_ = text;
    skip(text.size());
  }
}

std::string AmberScanner::read_quoted() {
  constexpr std::string_view letters = "abtnvfr";
  constexpr std::string_view controls = "\a\b\t\n\v\f\r";
  std::string text;
  size_t at = 1;
  for (; at < rest_.size() && rest_[at] != '"'; ++at) {
    const bool is_escape = rest_[at] == '\\' && at + 1 < rest_.size();
    const char c = rest_[is_escape ? ++at : at];
    text += is_escape && letters.find(c) != std::string_view::npos ? controls[letters.find(c)] : c;
  }
  if (at == rest_.size())
    malformed("no quote closes this; is the script cut short?");
  skip(at + 1);
  return text;
}

std::string AmberScanner::word(const char *what) {
  if (!word_)
    malformed("expected ", what, " at the end of the line");
  std::string taken = std::move(*word_);
  read_word();
  return taken;
}

bool AmberScanner::take(std::string_view keyword) {
  const bool found = word_ == keyword;
  if (found)
    read_word();
  return found;
}

void AmberScanner::expect(const char *keyword) {
  if (!take(keyword))
    malformed("expected ", keyword);
}

AmberScanner::Block AmberScanner::block() {
  while (word_)
    read_word();
  skip(1);
  const Block found{rest_.substr(0, find_block_end(rest_)), line_ + 1};
  skip(found.text.size() + 3);
  return found;
}

} // namespace weft::tools
