// What the tables of combine_instructions share: the variables' options, and conditions.
#pragma once

#include <weft/numbers.h>
#include <weft/pattern.h>

namespace weft::pattern::combining {

inline constexpr Accepts constants = {.only_constants = true};

// An argument that is a constant, and one that need not be.
inline uint64_t bits(const Match &match, uint32_t argument) {
  return match.constant(argument).value_or(0);
}
inline uint64_t possible_bits(const Match &match, uint32_t argument) {
  return ~match.range(argument).zero_bits & width_mask(match.type(argument).width());
}
inline uint32_t width(const Match &match) { return match.type().width(); }
inline uint64_t all_bits(const Match &match) { return width_mask(width(match)); }

inline bool is_constant(const Match &match) { return match.shader.is_constant(match.arguments[0]); }
inline bool is_not_negative(const Match &match) {
  return match.type().is_float() ? match.range().lowest >= 0 : match.range().min >= 0;
}
// Arguments: a value, and constants by which it can be shifted.
inline bool can_shift(const Match &match) {
  return bits(match, 1) < width(match) && (!match.arguments[2] || bits(match, 2) < width(match));
}

} // namespace weft::pattern::combining
