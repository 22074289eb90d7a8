// Between a scalar's bits and the number that they stand for.
#pragma once

#include <weft/type.h>

namespace weft {

constexpr uint64_t width_mask(uint32_t width) { return ~uint64_t{0} >> (64 - width); }

constexpr int64_t sign_extend(uint64_t bits, uint32_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

// `type` is any float type, or a vector of it. Exact.
WEFT_API double float_value(Type type, uint64_t bits);

// Rounds once, to nearest even unless told otherwise. Too large a number becomes infinity (a NaN
// for e4m3, which has none), or the largest finite one under `saturate`.
WEFT_API uint64_t float_bits(Type type, double number, Rounding rounding = Rounding::none,
                             bool saturate = false);

// A denormal becomes the zero of its sign. `type` is a float of 16, 32 or 64 bits.
WEFT_API uint64_t flush_denormal(Type type, uint64_t bits);

} // namespace weft
