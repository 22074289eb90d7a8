// Fills the interpreter's buffers.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::test {

inline std::vector<uint8_t> buffer_of(const std::vector<uint32_t> &words) {
  const auto *const first = reinterpret_cast<const uint8_t *>(words.data());
  return {first, first + 4 * words.size()};
}

} // namespace weft::test
