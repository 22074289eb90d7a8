// Chooses the version at which to assemble, and finds the line that a word came from.
#include "tools/load/assembly.h"

#include "tools/input/text.h"

#include <weft/spirv_inspect.h>

#include <algorithm>

namespace weft::tools {
namespace {

constexpr uint32_t header_words = 5;

// From the line "; Version: 1.3" among the opening comments.
std::optional<uint32_t> header_version(std::string_view text) {
  for (text = trim(text); text.starts_with(';'); text = trim(text)) {
    const std::vector<std::string_view> words = split(take_line(text), "; \t:");
    if (words.size() == 2 && words[0] == "Version")
      return parse_spirv_version(words[1]);
  }
  return std::nullopt;
}

} // namespace

Words assemble(Context &context, const Source &source, std::optional<uint32_t> version, Ids ids) {
  const auto at = [&](uint32_t chosen) {
    return assemble_at(source.content, chosen, ids, source.first_line);
  };
  if (version)
    return *at(*version);
  if (const std::optional<uint32_t> stated = header_version(source.content))
    if (Result<Words> words = at(*stated))
      return *std::move(words);
  Words words = *at(spirv_1(newest_minor_version));
  words[1] = *lowest_spirv_version(context, words);
  return words;
}

std::optional<uint64_t> line_of_word(std::string_view text, const Words &words, uint32_t offset) {
  if (offset < header_words || offset >= words.size())
    return std::nullopt;
  size_t at = header_words;
  bool in_word = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ';') {
      i = std::min(text.find('\n', i), text.size());
    } else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\' ? 1 : 0;
    } else if (!in_word && starts_with_opcode(text.substr(i))) {
      at += std::max(words[at] >> 16, 1U);
      if (at > offset)
        return count_newlines(text.substr(0, i));
    }
    in_word = i < text.size() && text[i] > ' ';
  }
  return std::nullopt;
}

} // namespace weft::tools
