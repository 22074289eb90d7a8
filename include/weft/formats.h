// The channels of each image format.
#pragma once

#include <weft/enums.h>

namespace weft {

enum class Encoding : uint8_t { float_, unorm, snorm, sint, uint };

struct FormatInfo {
  Encoding encoding = Encoding::float_;
  uint8_t bits[4] = {}; // of r, g, b and a, which lie in that order from the lowest bit up

  constexpr uint32_t channels() const {
    return bits[3] != 0 ? 4 : bits[2] != 0 ? 3 : bits[1] != 0 ? 2 : bits[0] != 0 ? 1 : 0;
  }
  constexpr uint32_t words() const { return (bits[0] + bits[1] + bits[2] + bits[3] + 31U) / 32; }
  constexpr bool is_integer() const { return encoding >= Encoding::sint; }
  constexpr bool is_normalized() const {
    return encoding == Encoding::unorm || encoding == Encoding::snorm;
  }
};

namespace detail {
// In the order of Format.
inline constexpr FormatInfo formats[] = {
    {},
    /* rgba32f */ {Encoding::float_, {32, 32, 32, 32}},
    /* rgba16f */ {Encoding::float_, {16, 16, 16, 16}},
    /* r32f */ {Encoding::float_, {32}},
    /* rgba8 */ {Encoding::unorm, {8, 8, 8, 8}},
    /* rgba8_snorm */ {Encoding::snorm, {8, 8, 8, 8}},
    /* rg32f */ {Encoding::float_, {32, 32}},
    /* rg16f */ {Encoding::float_, {16, 16}},
    /* r11f_g11f_b10f */ {Encoding::float_, {11, 11, 10}},
    /* r16f */ {Encoding::float_, {16}},
    /* rgba16 */ {Encoding::unorm, {16, 16, 16, 16}},
    /* rgb10_a2 */ {Encoding::unorm, {10, 10, 10, 2}},
    /* rg16 */ {Encoding::unorm, {16, 16}},
    /* rg8 */ {Encoding::unorm, {8, 8}},
    /* r16 */ {Encoding::unorm, {16}},
    /* r8 */ {Encoding::unorm, {8}},
    /* rgba16_snorm */ {Encoding::snorm, {16, 16, 16, 16}},
    /* rg16_snorm */ {Encoding::snorm, {16, 16}},
    /* rg8_snorm */ {Encoding::snorm, {8, 8}},
    /* r16_snorm */ {Encoding::snorm, {16}},
    /* r8_snorm */ {Encoding::snorm, {8}},
    /* rgba32i */ {Encoding::sint, {32, 32, 32, 32}},
    /* rgba16i */ {Encoding::sint, {16, 16, 16, 16}},
    /* rgba8i */ {Encoding::sint, {8, 8, 8, 8}},
    /* r32i */ {Encoding::sint, {32}},
    /* rg32i */ {Encoding::sint, {32, 32}},
    /* rg16i */ {Encoding::sint, {16, 16}},
    /* rg8i */ {Encoding::sint, {8, 8}},
    /* r16i */ {Encoding::sint, {16}},
    /* r8i */ {Encoding::sint, {8}},
    /* rgba32ui */ {Encoding::uint, {32, 32, 32, 32}},
    /* rgba16ui */ {Encoding::uint, {16, 16, 16, 16}},
    /* rgba8ui */ {Encoding::uint, {8, 8, 8, 8}},
    /* r32ui */ {Encoding::uint, {32}},
    /* rgb10_a2ui */ {Encoding::uint, {10, 10, 10, 2}},
    /* rg32ui */ {Encoding::uint, {32, 32}},
    /* rg16ui */ {Encoding::uint, {16, 16}},
    /* rg8ui */ {Encoding::uint, {8, 8}},
    /* r16ui */ {Encoding::uint, {16}},
    /* r8ui */ {Encoding::uint, {8}},
    /* r64ui */ {Encoding::uint, {64}},
    /* r64i */ {Encoding::sint, {64}},
};
static_assert(sizeof formats == count_of<Format> * sizeof(FormatInfo));
} // namespace detail

constexpr FormatInfo format_info(Format format) {
  return detail::formats[static_cast<size_t>(format)];
}

} // namespace weft
