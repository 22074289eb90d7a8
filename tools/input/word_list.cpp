// SPIR-V written as numbers: the C arrays and hex lists of glslang, glslc, dxc and xxd.
#include "tools/input/word_list.h"

#include "support/fail.h"
#include "tools/input/text.h"

#include <algorithm>
#include <map>

namespace weft::tools {
namespace {

constexpr const char *no_list =
    "expected a list of numbers that starts with the magic number 0x07230203";
constexpr size_t longest_name = 256;

// Words and single marks, without commas, comments and preprocessor lines.
class Tokens {
public:
  explicit Tokens(std::string_view text) : rest_(text) { advance(); }

  std::string_view peek() const { return token_; } // empty at the end
  std::string_view take() {
    const std::string_view token = token_;
    advance();
    return token;
  }

private:
  void advance() {
    for (rest_ = after_c_comments(rest_); rest_.starts_with(',') || rest_.starts_with('#');
         rest_ = after_c_comments(rest_))
      if (rest_.starts_with(','))
        rest_.remove_prefix(1);
      else
        skip_directive();
    size_t length = 0;
    while (length < rest_.size() && (is_letter(rest_[length]) || is_digit(rest_[length])))
      ++length;
    token_ = rest_.substr(0, std::max<size_t>(length, 1));
    rest_.remove_prefix(token_.size());
  }

  // dxc puts a disassembly between "#if 0" and "#endif".
  void skip_directive() {
    const std::vector<std::string_view> words = split(take_line(rest_), "# \t");
    if (words.size() == 2 && words[0] == "if" && words[1] == "0")
      rest_.remove_prefix(std::min(rest_.find("#endif"), rest_.size()));
  }

  std::string_view rest_;
  std::string_view token_;
};

// How a list spells the module.
struct Spelling {
  uint32_t item_bytes;
  int base; // of a number without "0x"

  std::optional<uint64_t> value(std::string_view token) const {
    const auto number = to_number(token.substr(0, token.find_last_not_of("uUlL") + 1), base);
    return number && *number >> 8 * item_bytes == 0 ? number : std::nullopt;
  }
};

// The spelling in which the list at `start` begins with the magic number, in either byte order.
std::optional<Spelling> spelling_at(const Tokens &start, int plain_base) {
  if (start.peek().empty() || !is_digit(start.peek()[0]))
    return std::nullopt;
  for (const Spelling spelling : {Spelling{4, plain_base}, {4, 16}, {1, plain_base}, {1, 16}}) {
    Tokens tokens = start;
    uint64_t word = 0;
    for (uint32_t byte = 0; byte < 4; byte += spelling.item_bytes)
      word |= spelling.value(tokens.take()).value_or(0) << 8 * byte;
    if (word == 0x07230203 || word == 0x03022307)
      return spelling;
  }
  return std::nullopt;
}

// Finds each list: at the start of the text, or after a bracket that opens.
class Lists {
public:
  Lists(std::string_view text, uint64_t first_line)
      : text_(text), line_(first_line), tokens_(text) {}

  std::optional<Spelling> find_next(int plain_base = 10) {
    while (!tokens_.peek().empty()) {
      if (const auto spelling = at_start_ ? spelling_at(tokens_, plain_base) : std::nullopt)
        return spelling;
      const std::string_view token = tokens_.take();
      at_start_ = token == "{" || token == "[";
      bracketed_ = true;
      if (is_letter(token[0]) && (tokens_.peek() == "[" || tokens_.peek() == "="))
        name_ = token.substr(0, longest_name);
    }
    return std::nullopt;
  }

  Source read(Spelling spelling) {
    Source source{.name = std::string(name_)};
    while (const std::optional<uint64_t> item = spelling.value(tokens_.peek())) {
      for (uint32_t byte = 0; byte < spelling.item_bytes; ++byte)
        source.content += static_cast<char>(*item >> 8 * byte);
      tokens_.take();
    }
    const std::string_view end = tokens_.peek();
    if (end.empty() && bracketed_)
      source.error = fault("the list has no closing bracket; is the file cut short?",
                           text_.substr(text_.size() - 1));
    else if (!end.empty() && end != "}" && end != "]" && end != ";")
      source.error = fault(join({"expected a ", spelling.item_bytes == 1 ? "byte" : "32-bit word",
                                 ", not '", end.substr(0, 40), "'"}),
                           end);
    return source;
  }

private:
  Error fault(std::string cause, std::string_view place) {
    const std::string_view before(text_.data(), place.data());
    const size_t start = before.rfind('\n') + 1;
    line_ += count_newlines(before.substr(0, start));
    text_.remove_prefix(start);
    return at_line({ErrorKind::malformed, std::move(cause)}, text_, 0, line_);
  }

  std::string_view text_; // from the start of `line_`
  uint64_t line_;
  Tokens tokens_;
  std::string_view name_;
  bool at_start_ = true;
  bool bracketed_ = false;
};

} // namespace

bool is_word_list(std::string_view text) { return Lists(text, 1).find_next().has_value(); }

std::vector<Source> parse_word_lists(std::string_view text) {
  std::vector<Source> sources;
  std::map<std::string, uint32_t> arrays_named;
  Lists lists(text, 1);
  while (const std::optional<Spelling> spelling = lists.find_next()) {
    Source &source = sources.emplace_back(lists.read(*spelling));
    source.variant = repeat_mark(++arrays_named[source.name]);
    if (source.error)
      break;
  }
  if (sources.empty())
    malformed(no_list);
  if (sources.size() == 1)
    sources[0].name.clear();
  return sources;
}

std::string parse_hex_list(std::string_view text, uint64_t first_line) {
  Lists lists(text, first_line);
  const std::optional<Spelling> spelling = lists.find_next(16);
  if (!spelling)
    throw at_line({ErrorKind::malformed, no_list}, text, 0, first_line);
  Source source = lists.read(*spelling);
  if (source.error)
    throw std::move(*source.error);
  return std::move(source.content);
}

} // namespace weft::tools
