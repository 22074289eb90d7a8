// Text as people save it: any common encoding and line end comes out as UTF-8 with '\n'.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace weft::tools {

// Decodes a stream piece by piece. The first piece must hold the first 16 bytes.
class TextDecoder {
public:
  void append(std::string_view bytes, std::string &text);

private:
  enum class Encoding : uint8_t { unknown, utf8, utf16_little, utf16_big };

  std::string_view start(std::string_view bytes);
  void append_utf8(std::string_view bytes, std::string &text);
  std::string from_utf16(std::string_view bytes);

  Encoding encoding_ = Encoding::unknown;
  bool after_return_ = false;
  std::optional<uint8_t> odd_byte_;
  uint32_t high_surrogate_ = 0;
};

std::string decode_text(std::string_view bytes);

void append_code_point(std::string &text, uint32_t code_point);

} // namespace weft::tools
