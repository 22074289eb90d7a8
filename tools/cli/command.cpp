// The common kinds of option.
#include "tools/cli/command.h"

#include "tools/input/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace weft::tools {

uint64_t parse_number(std::string_view text, uint64_t largest) {
  const std::optional<uint64_t> number = to_number(text);
  if (!number || *number > largest)
    throw UsageError(fmt::format("'{}' is not a number from 0 to {}", text, largest));
  return *number;
}

Setter store(bool &flag) {
  return [&flag](const std::string &) { flag = true; };
}

Setter store(std::string &text) {
  return [&text](const std::string &value) { text = value; };
}

Setter store(std::vector<std::string> &list) {
  return [&list](const std::string &value) { list.push_back(value); };
}

Setter store(uint32_t &number) {
  return [&number](const std::string &text) { number = static_cast<uint32_t>(parse_number(text)); };
}

Setter store(uint64_t &number) {
  return [&number](const std::string &text) { number = parse_number(text, UINT64_MAX); };
}

Option choice(std::string names, std::string value, std::string help,
              std::vector<std::string> words, Setter set) {
  const std::string list = fmt::to_string(fmt::join(words, ", "));
  help += ": " + list;
  Setter checked = [words, list, set = std::move(set)](const std::string &word) {
    if (std::ranges::find(words, word) == words.end())
      throw UsageError(fmt::format("'{}' is not one of {}", word, list));
    set(word);
  };
  return {std::move(names), std::move(value), std::move(help), std::move(checked),
          std::move(words)};
}

} // namespace weft::tools
