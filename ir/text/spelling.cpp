// How the text form spells labels, strings and numbers, in both directions.
#include "ir/text/spelling.h"

#include <weft/numbers.h>

#include <charconv>
#include <cmath>

namespace weft {

namespace {

constexpr size_t longest_stem = 48;

template <class... Arguments> std::string_view to_chars(char (&room)[32], Arguments... arguments) {
  return {room, std::to_chars(room, std::end(room), arguments...).ptr};
}

template <class T, class... Base> std::optional<T> from_chars(std::string_view word, Base... base) {
  T number{};
  const char *const end = word.data() + word.size();
  const std::from_chars_result result = std::from_chars(word.data(), end, number, base...);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(number) : std::nullopt;
}

void append_float(std::string &text, Type type, uint64_t bits) {
  char room[32];
  const double number = float_value(type, bits);
  if (std::isnan(number)) {
    text += "0x";
    text += to_chars(room, bits, 16);
    return;
  }
  // Every narrower float is a float too, so the digits that tell it from other floats are enough.
  const std::string_view digits =
      type.width() == 64   ? to_chars(room, number)
      : type.width() == 32 ? to_chars(room, std::bit_cast<float>(static_cast<uint32_t>(bits)))
                           : to_chars(room, static_cast<float>(number));
  text += digits;
  if (digits.find_first_of(".en") == std::string_view::npos)
    text += ".0";
}

std::optional<uint64_t> float_from(Type type, std::string_view word) {
  if (type.width() == 32) {
    const std::optional<float> number = from_chars<float>(word);
    return number ? std::optional<uint64_t>(std::bit_cast<uint32_t>(*number)) : std::nullopt;
  }
  const std::optional<double> number = from_chars<double>(word);
  if (!number)
    return std::nullopt;
  const uint64_t bits = float_bits(type, *number);
  const bool overflows = std::isfinite(*number) && !std::isfinite(float_value(type, bits));
  return overflows ? std::nullopt : std::optional(bits);
}

} // namespace

std::string_view stem_of(std::string_view name) {
  while (!name.empty() && !is_letter(name[0]))
    name.remove_prefix(1);
  size_t length = 0;
  while (length < name.size() && length < longest_stem &&
         (is_letter(name[length]) || is_digit(name[length]) || name[length] == '.'))
    ++length;
  std::string_view stem = name.substr(0, length);
  while (name_in(stem) != stem)
    stem = name_in(stem);
  return stem;
}

std::string_view name_in(std::string_view label) {
  const size_t last = label.find_last_not_of("0123456789");
  if (last == std::string_view::npos)
    return {};
  return label[last] == '.' && last + 1 < label.size() ? label.substr(0, last) : label;
}

void append_quoted(std::string &text, std::string_view bytes) {
  constexpr char hex[] = "0123456789abcdef";
  text += '"';
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    if (c == '"' || c == '\\')
      text += {'\\', c};
    else if (c == '\n')
      text += "\\n";
    else if (byte < 0x20 || byte > 0x7e)
      text += {'\\', 'x', hex[byte >> 4], hex[byte & 15]};
    else
      text += c;
  }
  text += '"';
}

void append_scalar(std::string &text, Type type, uint64_t bits) {
  char room[32];
  if (type.is_float())
    append_float(text, type, bits);
  else if (type.is_bool())
    text += bits != 0 ? "true" : "false";
  else if (type.is(Kind::sint))
    text += to_chars(room, sign_extend(bits, type.width()));
  else
    text += to_chars(room, bits);
}

std::optional<uint64_t> scalar_bits(Type type, std::string_view word) {
  if (type.is_bool())
    return word == "true" ? 1 : word == "false" ? std::optional<uint64_t>(0) : std::nullopt;
  const uint64_t mask = width_mask(type.width());
  const bool is_hex = word.starts_with("0x");
  if (type.is_float() && !is_hex)
    return float_from(type, word);
  if (type.is(Kind::sint) && !is_hex) {
    const std::optional<int64_t> number = from_chars<int64_t>(word);
    if (!number || sign_extend(static_cast<uint64_t>(*number), type.width()) != *number)
      return std::nullopt;
    return static_cast<uint64_t>(*number) & mask;
  }
  const std::optional<uint64_t> bits = whole_number(word);
  return bits && *bits <= mask ? bits : std::nullopt;
}

std::optional<uint64_t> whole_number(std::string_view word) {
  return word.starts_with("0x") ? from_chars<uint64_t>(word.substr(2), 16)
                                : from_chars<uint64_t>(word);
}

} // namespace weft
