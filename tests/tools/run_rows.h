// Lays out the JSON of `weft run` for checks that match one line at a time.
#pragma once

#include <nlohmann/json.hpp>

#include <utility>

namespace weft::test {

// Puts each invocation, descriptor, block of memory and report on a line of its own.
inline std::string one_row_to_a_line(const std::string &printed) {
  const auto root = nlohmann::ordered_json::parse(printed);
  std::string text;
  for (const auto &section : root.items()) {
    text += '"' + section.key() + "\":";
    const char *separator = "\n";
    for (const nlohmann::ordered_json &row : section.value()) {
      text += std::exchange(separator, ",\n");
      for (const char c : row.dump(0)) {
        if (c != '\n' || text.back() == ',')
          text += c == '\n' ? ' ' : c;
      }
    }
    text += '\n';
  }
  return text;
}

} // namespace weft::test
