// What the encoder and the decoder agree on. docs/reference/formats.md has the layout.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::binary {

inline constexpr uint8_t magic[] = {0x89, 'W', 'I', 'R'};
inline constexpr uint32_t version = 1;
inline constexpr size_t version_offset = 4;
inline constexpr size_t size_offset = 8;
inline constexpr size_t header_bytes = 12;
// The checksum comes last, so eight bytes can be loaded at once from anywhere before it.
inline constexpr size_t checksum_bytes = 8;

// A number's two lowest bits say whether it takes 1, 2, 3 or 5 bytes.
constexpr uint32_t number_bytes(uint32_t tag) { return tag + 1 + (tag & tag >> 1); }

inline uint64_t load64(const uint8_t *at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

inline uint32_t load32(const uint8_t *at) { return static_cast<uint32_t>(load64(at)); }

} // namespace weft::binary
