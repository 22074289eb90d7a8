// Finds the known name that is nearest to a misspelt one.
#include "support/suggest.h"

#include "support/fail.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace weft {

namespace {

constexpr size_t longest_name = 64;

char folded(char c) {
  return c == '-' ? '_' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

// Levenshtein's, with no regard to case or to a hyphen for an underscore.
size_t distance(std::string_view typed, std::string_view name) {
  size_t row[longest_name + 1];
  std::iota(row, row + typed.size() + 1, size_t{0});
  for (const char c : name) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < typed.size(); ++i) {
      const size_t changed = diagonal + (folded(typed[i]) == folded(c) ? 0 : 1);
      diagonal = std::exchange(row[i + 1], std::min({changed, row[i] + 1, row[i + 1] + 1}));
    }
  }
  return row[typed.size()];
}

} // namespace

std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known) {
  name = name.substr(0, longest_name);
  std::string text = join({"unknown ", what, " \"", name, "\"; "});
  const auto nearest = std::ranges::min_element(
      known, {}, [&](std::string_view candidate) { return distance(name, candidate); });
  if (nearest != known.end() && distance(name, *nearest) <= (nearest->size() + 1) / 2)
    return join({text, "did you mean \"", *nearest, "\"?"});
  text += "the choices are";
  for (const std::string_view &candidate : known)
    text += join({&candidate == known.data() ? " " : ", ", candidate});
  return text;
}

std::string unknown_name(std::string_view what, std::string_view name, NameList known) {
  std::vector<std::string_view> names(known.size);
  for (uint32_t i = 0; i < known.size; ++i)
    names[i] = known[i];
  return unknown_name(what, name, names);
}

} // namespace weft
