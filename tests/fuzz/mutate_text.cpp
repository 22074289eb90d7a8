// A mutator that knows lines and words.
#include "tests/fuzz/mutate.h"

#include <cctype>

namespace weft::fuzz {

namespace {

using generators::Random;

bool in_line(char c) { return c != '\n'; }
bool in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '%' || c == '@';
}

// A run of characters around a random place, which may be empty.
std::string_view pick(std::string_view text, bool (*belongs)(char), Random &random) {
  size_t first = random.below(text.size() + 1), last = first;
  while (first > 0 && belongs(text[first - 1]))
    --first;
  while (last < text.size() && belongs(text[last]))
    ++last;
  return text.substr(first, last - first);
}

// Tries for a word that starts as `old` does, such as another value or another number.
std::string_view like_word(std::string_view old, std::string_view text, Random &random) {
  static constexpr std::string_view edges[] = {
      "0", "1", "-1", "255", "65536", "2147483648", "4294967295", "18446744073709551615", "1e39"};
  if (!old.empty() && std::isdigit(static_cast<unsigned char>(old[0])) != 0 && random.one_in(2))
    return random.pick(edges);
  std::string_view word = pick(text, in_word, random);
  for (uint32_t tries = random.below(30); tries > 0 && word.substr(0, 1) != old.substr(0, 1);
       --tries)
    word = pick(text, in_word, random);
  return word;
}

} // namespace

std::string mutate_text(std::string_view text, std::string_view donor, Random &random) {
  const bool whole_line = random.one_in(4);
  const std::string_view old = pick(text, whole_line ? in_line : in_word, random);
  std::string added(whole_line ? pick(donor, in_line, random) : like_word(old, donor, random));
  if (whole_line)
    added = random.one_in(3) ? "" : added + '\n' + std::string(old);
  return std::string(text).replace(old.data() - text.data(), old.size(), added);
}

} // namespace weft::fuzz
