// Turns the bytes of a text file into UTF-8 whose lines end with '\n'.
#pragma once

#include <memory>
#include <string>

struct UConverter;

namespace weft::tools {

// Decodes a stream piece by piece. ICU converts one that starts with a byte-order mark. Any other
// keeps its bytes, so a comment in a legacy encoding does no harm.
class TextDecoder {
public:
  // The first piece must hold the whole mark.
  std::string decode(std::string_view bytes);

private:
  std::string convert(std::string_view bytes);

  std::shared_ptr<UConverter> converter_; // null without a mark
  bool started_ = false;
  bool after_return_ = false;
};

inline std::string decode_text(std::string_view bytes) { return TextDecoder().decode(bytes); }

} // namespace weft::tools
