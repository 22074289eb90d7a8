// Puts errors into words.
#include "support/fail.h"

namespace weft {

std::string_view name_of(ErrorKind kind) {
  constexpr std::string_view names[] = {"malformed", "unsupported", "limit", "limit"};
  return names[static_cast<size_t>(kind)];
}

std::string Error::message() const {
  std::string text;
  if (!source.empty())
    text += source + ": ";
  if (word)
    text += join({"word ", *word, ": "});
  if (!instruction.empty())
    text += instruction + ": ";
  return text + cause;
}

std::string join(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece &piece : pieces) {
    if (piece.form == Piece::words)
      text += piece.text;
    else if (piece.form == Piece::positive)
      text += std::to_string(piece.number);
    else
      text += std::to_string(static_cast<int64_t>(piece.number));
  }
  return text;
}

void fail(ErrorKind kind, std::initializer_list<Piece> cause) { throw Error{kind, join(cause)}; }

void over_limit(uint64_t limit, const char *what, const char *field) {
  fail(ErrorKind::limit, {"more than ", limit, " ", what, " (Limits::", field, ")"});
}

} // namespace weft
