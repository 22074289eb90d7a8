// A 64-bit hash of bytes that is the same on every machine and in every release.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft {

uint64_t checksum(const void *bytes, size_t size);
// 128 bits, for keys.
std::array<uint8_t, 16> wide_checksum(const void *bytes, size_t size);

} // namespace weft
