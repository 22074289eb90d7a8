// The ranges and known bits of integers and booleans.
//
// Each op gives what is simplest to say of its result: signed bounds, unsigned bounds, or bits that
// are zero. tighten() then derives the rest. A result that may wrap has no bounds.
#include "analysis/range_arithmetic.h"

#include <weft/numbers.h>
#include <weft/op_properties.h>

namespace weft::range_arithmetic {

namespace {

// All bits up to the highest that is set.
uint64_t filled(uint64_t bits) { return bits == 0 ? 0 : width_mask(std::bit_width(bits)); }

uint64_t low_bits(int count) { return count == 0 ? 0 : width_mask(std::min(count, 64)); }

int low_zeros(const Range &range) { return std::countr_one(range.zero_bits); }

// Applies `compute`, which says whether it overflowed, to the corners of two intervals.
template <class Number, class Compute>
void bound_corners(std::pair<Number, Number> a, std::pair<Number, Number> b,
                   std::pair<Number, Number> type, Compute compute, Number &low, Number &high) {
  Number least = type.second;
  Number most = type.first;
  for (const Number x : {a.first, a.second}) {
    for (const Number y : {b.first, b.second}) {
      Number result = 0;
      if (compute(x, y, &result) || result < type.first || result > type.second)
        return;
      least = std::min(least, result);
      most = std::max(most, result);
    }
  }
  low = least;
  high = most;
}

template <class Compute>
Range arithmetic(const Range &a, const Range &b, Type type, uint64_t zero_bits, Compute compute) {
  const Range all = whole_range(type);
  Range result{.zero_bits = zero_bits};
  bound_corners<int64_t>({a.min, a.max}, {b.min, b.max}, {all.min, all.max}, compute, result.min,
                         result.max);
  bound_corners<uint64_t>({a.unsigned_min, a.unsigned_max}, {b.unsigned_min, b.unsigned_max},
                          {0, all.unsigned_max}, compute, result.unsigned_min, result.unsigned_max);
  return result;
}

Range sum(const Range &a, const Range &b, Type type) {
  const bool has_carries = (~a.zero_bits & ~b.zero_bits) != 0;
  return arithmetic(a, b, type,
                    has_carries ? low_bits(std::min(low_zeros(a), low_zeros(b)))
                                : a.zero_bits & b.zero_bits,
                    [](auto x, auto y, auto *out) { return __builtin_add_overflow(x, y, out); });
}

Range difference(const Range &a, const Range &b, Type type) {
  return arithmetic(a, b, type, low_bits(std::min(low_zeros(a), low_zeros(b))),
                    [](auto x, auto y, auto *out) { return __builtin_sub_overflow(x, y, out); });
}

Range product(const Range &a, const Range &b, Type type) {
  return arithmetic(a, b, type, low_bits(low_zeros(a) + low_zeros(b)),
                    [](auto x, auto y, auto *out) { return __builtin_mul_overflow(x, y, out); });
}

Range powers_of_two(uint64_t least, uint64_t most, Type type) {
  Range powers = unsigned_range(uint64_t{1} << least, uint64_t{1} << most);
  tighten(powers, type);
  return powers;
}

Range shifted(Op op, const Range &a, const Range &count, Type type) {
  if (count.unsigned_max >= type.width())
    return op == Op::shl    ? Range{.zero_bits = low_bits(low_zeros(a))}
           : op == Op::ushr ? unsigned_range(0, a.unsigned_max)
                            : Range{};
  const uint64_t least = count.unsigned_min;
  const uint64_t most = count.unsigned_max;
  if (op == Op::sshr)
    return {.min = a.min >> (a.min < 0 ? least : most), .max = a.max >> (a.max < 0 ? most : least)};
  Range result = op == Op::shl ? product(a, powers_of_two(least, most, type), type)
                               : unsigned_range(a.unsigned_min >> most, a.unsigned_max >> least);
  if (least == most)
    result.zero_bits = ~(op == Op::shl ? ~a.zero_bits << least : ~a.zero_bits >> least);
  return result;
}

Range compared(Op op, const Range &a, const Range &b) {
  switch (op) {
  case Op::slt:
    return truth_range(a.max < b.min, a.min >= b.max);
  case Op::sle:
    return truth_range(a.max <= b.min, a.min > b.max);
  case Op::ult:
    return truth_range(a.unsigned_max < b.unsigned_min, a.unsigned_min >= b.unsigned_max);
  case Op::ule:
    return truth_range(a.unsigned_max <= b.unsigned_min, a.unsigned_min > b.unsigned_max);
  default:
    const auto excludes = [](const Range &x, const Range &y) {
      return x.max < y.min || x.unsigned_max < y.unsigned_min ||
             (x.min == x.max && (x.unsigned_min & y.zero_bits) != 0);
    };
    const bool differ = excludes(a, b) || excludes(b, a);
    return truth_range(differ && op == Op::ine, differ && op == Op::ieq);
  }
}

Range system_value(const Shader &shader, Value load, uint32_t component) {
  constexpr Mode axes[] = {Mode::workgroup_size_x, Mode::workgroup_size_y, Mode::workgroup_size_z};
  const auto size = [&](uint32_t axis) { return uint64_t{shader.mode(axes[axis]).value_or(0)}; };
  component += shader.get(load, attr::first_component);
  switch (shader.get(load, attr::builtin)) { // a size that is not known gives no bound
  case BuiltIn::local_invocation_id:
    return component < 3 ? unsigned_range(0, size(component) - 1) : Range{};
  case BuiltIn::local_invocation_index:
    return unsigned_range(0, size(0) * size(1) * size(2) - 1);
  case BuiltIn::subgroup_invocation_id:
    return unsigned_range(0, shader.mode(Mode::subgroup_size).value_or(128) - 1);
  case BuiltIn::view_index: {
    const std::optional<uint32_t> views = shader.mode(Mode::view_mask);
    if (!views)
      return {};
    return *views == 0 ? unsigned_range(0, 0)
                       : unsigned_range(std::countr_zero(*views), std::bit_width(*views) - 1);
  }
  default:
    return {};
  }
}

Range of_one_operand(Op op, const Range &a, Type from, Type type) {
  const int64_t width = from.width();
  switch (op) {
  case Op::bitcast:
    return a;
  case Op::u2u:
    return a.unsigned_max > width_mask(type.width()) ? Range{.zero_bits = a.zero_bits}
                                                     : Range{.zero_bits = a.zero_bits,
                                                             .unsigned_min = a.unsigned_min,
                                                             .unsigned_max = a.unsigned_max};
  case Op::s2s:
    return type.width() >= width ? Range{.min = a.min, .max = a.max} : Range{};
  case Op::ineg:
    return difference(integer_constant(type, 0), a, type);
  case Op::inot:
    return {.min = ~a.max, .max = ~a.min};
  case Op::bnot:
    return truth_range(a.max == 0, a.min == 1);
  case Op::iabs:
    return a.min > whole_range(from).min ? Range{.min = 0, .max = std::max(-a.min, a.max)}
                                         : Range{};
  case Op::bit_count:
    return unsigned_range(0, std::popcount(~a.zero_bits));
  case Op::find_lsb:
  case Op::find_umsb:
    return {.min = a.unsigned_min != 0 ? 0 : -1,
            .max = static_cast<int64_t>(std::bit_width(a.unsigned_max)) - 1};
  case Op::find_smsb:
    return {.min = -1, .max = width - 2};
  default:
    return {};
  }
}

Range of_two_operands(Op op, const Range &a, const Range &b, Type type) {
  switch (op) {
  case Op::iadd:
    return sum(a, b, type);
  case Op::isub:
    return difference(a, b, type);
  case Op::imul:
    return product(a, b, type);
  case Op::shl:
  case Op::sshr:
  case Op::ushr:
    return shifted(op, a, b, type);
  case Op::iand:
    return {.zero_bits = a.zero_bits | b.zero_bits,
            .unsigned_max = std::min(a.unsigned_max, b.unsigned_max)};
  case Op::ior:
    return {.zero_bits = a.zero_bits & b.zero_bits,
            .unsigned_min = std::max(a.unsigned_min, b.unsigned_min)};
  case Op::ixor:
    return {.zero_bits = a.zero_bits & b.zero_bits};
  case Op::band:
    return truth_range(a.min == 1 && b.min == 1, a.max == 0 || b.max == 0);
  case Op::bor:
    return truth_range(a.min == 1 || b.min == 1, a.max == 0 && b.max == 0);
  case Op::smin:
    return {std::min(a.min, b.min), std::min(a.max, b.max), a.zero_bits & b.zero_bits};
  case Op::smax:
    return {std::max(a.min, b.min), std::max(a.max, b.max), a.zero_bits & b.zero_bits};
  case Op::umin:
    return unsigned_range(std::min(a.unsigned_min, b.unsigned_min),
                          std::min(a.unsigned_max, b.unsigned_max));
  case Op::umax:
    return unsigned_range(std::max(a.unsigned_min, b.unsigned_min),
                          std::max(a.unsigned_max, b.unsigned_max));
  case Op::usub_sat:
    return unsigned_range(0, a.unsigned_max - std::min(a.unsigned_max, b.unsigned_min));
  case Op::umul_high:
    return type.width() <= 32 ? unsigned_range(0, a.unsigned_max * b.unsigned_max >> type.width())
                              : Range{};
  // Hardware gives anything for a divisor of zero, and a mask after it may be what bounds an index.
  case Op::udiv:
    return b.unsigned_min != 0 ? unsigned_range(0, a.unsigned_max / b.unsigned_min) : Range{};
  case Op::umod:
    return b.unsigned_min != 0 ? unsigned_range(0, std::min(a.unsigned_max, b.unsigned_max - 1))
                               : Range{};
  default:
    return is_comparison(op) ? compared(op, a, b) : Range{};
  }
}

} // namespace

void tighten(Range &range, Type type) {
  const uint64_t mask = width_mask(type.width());
  const uint64_t largest = type.is_bool() ? 1 : mask / 2;
  const auto as_signed = [&](uint64_t bits) {
    return type.is_bool() ? static_cast<int64_t>(bits) : sign_extend(bits, type.width());
  };
  range.min = std::max(range.min, type.is_bool() ? 0 : as_signed(largest + 1));
  range.max = std::min(range.max, as_signed(largest));
  range.unsigned_max = std::min(range.unsigned_max, ~range.zero_bits & mask);
  // The two orders agree on numbers that all have one sign.
  if (range.min >= 0 || range.max < 0) {
    range.unsigned_min = std::max(range.unsigned_min, static_cast<uint64_t>(range.min) & mask);
    range.unsigned_max = std::min(range.unsigned_max, static_cast<uint64_t>(range.max) & mask);
  }
  if (range.unsigned_max <= largest || range.unsigned_min > largest) {
    range.min = std::max(range.min, as_signed(range.unsigned_min));
    range.max = std::min(range.max, as_signed(range.unsigned_max));
  }
  range.zero_bits |= ~filled(range.unsigned_max);
  // Only code that never runs has an empty range.
  if (range.min > range.max || range.unsigned_min > range.unsigned_max)
    range = whole_range(type);
}

Range integer_constant(Type type, uint64_t bits) {
  const int64_t number = sign_extend(bits, type.is_bool() ? 64 : type.width());
  return {
      .min = number, .max = number, .zero_bits = ~bits, .unsigned_min = bits, .unsigned_max = bits};
}

Range integer_result(const Shader &shader, Value v, const Ranges &ranges) {
  const Op op = shader.op(v);
  const Operands operands = shader.operands(v);
  if (op == Op::load_system_value)
    return system_value(shader, v, 0);
  if (op == Op::extract && shader.op(operands[0]) == Op::load_system_value)
    return system_value(shader, operands[0], shader.get(v, attr::index));
  if (op == Op::select)
    return either(ranges[operands[1]], ranges[operands[2]]);
  const Type from = shader.is(v, Trait::alu) ? shader.type(operands[0]) : Type{};
  if (!from.is_scalar() || operands.size() > 2)
    return {};
  if (from.is_float())
    return result_from_floats(shader, v, ranges);
  if (!from.is_integer() && !from.is_bool())
    return {};
  return operands.size() == 1
             ? of_one_operand(op, ranges[operands[0]], from, shader.type(v))
             : of_two_operands(op, ranges[operands[0]], ranges[operands[1]], shader.type(v));
}

Range compared_operand(const Shader &shader, Value comparison, bool truth, uint32_t index,
                       const Ranges &ranges) {
  const Op op = shader.op(comparison);
  const Range other = ranges[shader.operand(comparison, 1 - index)];
  if (op == Op::ieq || op == Op::ine) {
    const bool is_nonzero = other.unsigned_max == 0;
    return truth == (op == Op::ieq) ? other : unsigned_range(is_nonzero ? 1 : 0, UINT64_MAX);
  }
  // Where a < b is false, b <= a is true.
  const bool is_smaller = (index == 0) == truth;
  const int gap = (op == Op::slt || op == Op::ult) == truth ? 1 : 0;
  if (op == Op::slt || op == Op::sle)
    return is_smaller ? Range{.max = std::max(other.max, INT64_MIN + 1) - gap}
                      : Range{.min = std::min(other.min, INT64_MAX - 1) + gap};
  return is_smaller ? unsigned_range(0, other.unsigned_max - gap)
                    : unsigned_range(other.unsigned_min + gap, UINT64_MAX);
}

} // namespace weft::range_arithmetic
