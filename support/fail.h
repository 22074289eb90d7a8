// Throws an Error whose cause is put together from words and numbers.
#pragma once

#include <weft/error.h>

#include <concepts>
#include <initializer_list>

namespace weft {

struct Piece {
  std::string_view text;
  uint64_t number = 0;
  enum : uint8_t { words, positive, negative } form = words;

  Piece(const char *words) : text(words) {}
  Piece(std::string_view words) : text(words) {}
  Piece(const std::string &words) : text(words) {}
  template <std::unsigned_integral T> Piece(T value) : number(value), form(positive) {}
  template <std::signed_integral T>
  Piece(T value) : number(static_cast<uint64_t>(value)), form(value < 0 ? negative : positive) {}
};

std::string join(std::initializer_list<Piece> pieces);
[[noreturn, gnu::cold]] void fail(ErrorKind kind, std::initializer_list<Piece> cause);

// Out of line and by value, so that a check costs its caller a compare and a branch.
template <class... Pieces> [[noreturn, gnu::cold, gnu::noinline]] void malformed(Pieces... cause) {
  fail(ErrorKind::malformed, {cause...});
}
template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void unsupported(Pieces... cause) {
  fail(ErrorKind::unsupported, {cause...});
}
// "more than 4096 nested constructs (Limits::nesting)"
[[noreturn, gnu::cold]] void over_limit(uint64_t limit, const char *what, const char *field);

} // namespace weft
