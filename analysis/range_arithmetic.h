// Interval arithmetic: the range of an instruction's result, from those of its operands.
#pragma once

#include <weft/numbers.h>
#include <weft/ranges.h>

namespace weft::range_arithmetic {

// integer_ranges.cpp. A boolean counts as an integer that is 0 or 1.
// Makes each of the signed bounds, the unsigned bounds and the known bits as tight as the others
// and the type allow.
void tighten(Range &range, Type type);
Range integer_constant(Type type, uint64_t bits);
Range integer_result(const Shader &shader, Value v, const Ranges &ranges);
// What holds of operand `index` of an integer comparison that has this result.
Range compared_operand(const Shader &shader, Value comparison, bool truth, uint32_t index,
                       const Ranges &ranges);

// float_ranges.cpp
Range float_constant(Type type, uint64_t bits);
Range float_result(const Shader &shader, Value v, const Ranges &ranges);
// The result of a float comparison, or of a conversion to an integer.
Range result_from_floats(const Shader &shader, Value v, const Ranges &ranges);

// A range that takes in both.
inline Range either(const Range &a, const Range &b) {
  return {std::min(a.min, b.min),
          std::max(a.max, b.max),
          a.zero_bits & b.zero_bits,
          std::min(a.lowest, b.lowest),
          std::max(a.highest, b.highest),
          a.may_be_nan || b.may_be_nan,
          std::min(a.unsigned_min, b.unsigned_min),
          std::max(a.unsigned_max, b.unsigned_max)};
}

// Every value of an integer or boolean type.
inline Range whole_range(Type type) {
  const uint64_t mask = width_mask(type.width());
  const auto largest = static_cast<int64_t>(type.is_bool() ? 1 : mask / 2);
  return {.min = type.is_bool() ? 0 : -largest - 1,
          .max = largest,
          .zero_bits = ~mask,
          .unsigned_max = mask};
}

inline Range unsigned_range(uint64_t low, uint64_t high) {
  return {.unsigned_min = low, .unsigned_max = high};
}

inline Range truth_range(bool is_always, bool is_never) {
  return unsigned_range(is_always ? 1 : 0, is_never && !is_always ? 0 : 1);
}

} // namespace weft::range_arithmetic
