// Turns the bytes of a text file into UTF-8 whose lines end with '\n'.
#include "tools/input/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

namespace weft::tools {

std::string TextDecoder::convert(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const auto size = [&] { return static_cast<int32_t>(std::min<size_t>(bytes.size(), INT32_MAX)); };
  if (int32_t mark = 0; !bytes.empty() && !std::exchange(started_, true)) {
    if (const char *name = ucnv_detectUnicodeSignature(bytes.data(), size(), &mark, &status))
      converter_.reset(ucnv_open(name, &status), ucnv_close);
    bytes.remove_prefix(static_cast<size_t>(mark));
  }
  if (!converter_)
    return std::string(bytes);
  // The converter keeps the start of a character that the next piece completes.
  std::u16string units(2 * bytes.size() + 8, 0); // enough for every encoding that has a mark
  char16_t *end = units.data();
  const char *from = bytes.data();
  ucnv_toUnicode(converter_.get(), &end, end + units.size(), &from, from + size(), nullptr, false,
                 &status);
  std::string text;
  icu::UnicodeString(false, units.data(), static_cast<int32_t>(end - units.data()))
      .toUTF8String(text);
  return text;
}

std::string TextDecoder::decode(std::string_view bytes) {
  std::string text = convert(bytes);
  if (!after_return_ && text.find('\r') == std::string::npos)
    return text;
  size_t length = 0;
  for (const char c : text) {
    if (c != '\n' || !after_return_)
      text[length++] = c == '\r' ? '\n' : c;
    after_return_ = c == '\r';
  }
  text.resize(length);
  return text;
}

} // namespace weft::tools
