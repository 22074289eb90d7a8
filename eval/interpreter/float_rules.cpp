// Turns the float controls, the fast-math flags and the precision of each op into error bounds.
#include "eval/interpreter/float_rules.h"

#include "eval/interpreter/error_bounds.h"

#include <weft/op_properties.h>

#include <numbers>

namespace weft::eval {

namespace {

constexpr Set<FastMath> special_value_flags(FastMath::not_nan, FastMath::not_inf,
                                            FastMath::no_signed_zero);

bool is_one_of(Op op, std::initializer_list<Op> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

bool is_correctly_rounded(Op op) {
  return is_one_of(op, {Op::fadd, Op::fsub, Op::fmul, Op::fscale, Op::f2f});
}

bool is_sum_of_products(Op op) { return is_one_of(op, {Op::fdot, Op::fma, Op::fma_fused}); }

bool is_minimum_or_maximum(Op op) {
  return is_one_of(
      op, {Op::fmin, Op::fmax, Op::fclamp, Op::fmid3, Op::nmin, Op::nmax, Op::nclamp, Op::fsat});
}

// The ops that SignedZeroInfNanPreserve applies to.
bool can_preserve_special_values(Op op) {
  return is_correctly_rounded(op) || is_comparison(op) ||
         is_one_of(op, {Op::fneg, Op::fdiv, Op::fdot});
}

// A module chooses among these ops for what they do to a NaN: there is an ordered and an unordered
// form of each comparison. Vulkan's default would let a compiler exchange the forms. That is
// accepted only where the module itself says NotNaN.
bool is_chosen_for_nan(Op op) {
  return is_comparison(op) || is_one_of(op, {Op::nmin, Op::nmax, Op::nclamp, Op::fsat});
}

double largest_finite(Type type) {
  return float_value(type, float_bits(type, INFINITY, Rounding::none, true));
}

bool is_denormal(Type type, double number) {
  return type.is(Kind::float_) && number != 0 && std::fabs(number) < least_normal(type);
}

} // namespace

Set<FastMath> fast_math_flags(const Shader &shader, Op op, Attrs attrs, uint32_t width) {
  if (!has_float_controls(op))
    attrs = {};
  Set<FastMath> flags = attrs.get(attr::fast_math);
  const std::optional<uint32_t> stated = shader.mode(width == 16   ? Mode::fast_math_16
                                                     : width == 32 ? Mode::fast_math_32
                                                                   : Mode::fast_math_64);
  if (!flags.empty())
    flags |= FastMath::given;
  else if (stated && width >= 16)
    flags = Set<FastMath>(*stated) | FastMath::given;
  else if (shader.has_float_control(Mode::signed_zero_inf_nan_preserve, width))
    flags = rearranging_flags;
  else
    flags = rearranging_flags | special_value_flags;
  return attrs.get(attr::exact) ? flags.without(rearranging_flags) : flags;
}

bool is_exact_op(Op op) {
  using enum Op;
  return is_minimum_or_maximum(op) ||
         is_one_of(op, {fneg, fabs, fsign, floor, ceil, ftrunc, fround, fround_even, step});
}

double least_normal(Type type) {
  return type.width() == 16 ? 0x1p-14 : type.width() == 32 ? 0x1p-126 : 0x1p-1022;
}

bool is_round_number(Type type, double number) {
  const double units = number * (type.width() >= 32 ? 16 : 2);
  return type.is(Kind::float_) && std::fabs(units) <= (type.width() >= 32 ? 4096 : 32) &&
         units == std::floor(units);
}

FloatOperation::FloatOperation(const Machine &machine, Op op, Type type, Attrs attrs,
                               std::span<const Argument> arguments)
    : m(machine), op_(op), type_(type.component()), attrs_(attrs), arguments_(arguments) {
  const Type operand = arguments[0].type.is_float() ? arguments[0].type : type;
  flags_ = fast_math_flags(m.shader, op, attrs, operand.width());
  if (type.is_float() && type.width() != operand.width())
    flags_ |= fast_math_flags(m.shader, op, attrs, type.width());
  // Only stated flags bind the other ops, and a formula may give anything where it can give a NaN.
  const bool is_bound = flags_.has(FastMath::given) && (is_exact_op(op) || is_sum_of_products(op));
  if (!can_preserve_special_values(op) && !is_bound)
    flags_ |= special_value_flags;
}

template <class Predicate> bool FloatOperation::any_operand(Predicate holds) const {
  return std::ranges::any_of(arguments_, [&](const Argument &argument) {
    const Type type = argument.type.component();
    return type.is_float() && std::ranges::any_of(argument.values, [&](BoundedValue value) {
             return holds(type, float_value(type, value.bits), value);
           });
  });
}

bool FloatOperation::sees_exact_operands() const {
  const bool is_arithmetic = type_.is_float() && (!is_exact_op(op_) || op_ == Op::fneg);
  return !is_arithmetic && !any_operand([](Type, double, BoundedValue value) {
    return value.error > any_encoding && value.is_unrounded == 0;
  });
}

uint64_t FloatOperation::with_other_zero(Type type, BoundedValue operand) const {
  const bool has_either_sign =
      operand.error != 0 || (flags_.has(FastMath::no_signed_zero) && type_.is_float());
  return has_either_sign && float_value(type, operand.bits) == 0
             ? operand.bits ^ uint64_t { 1 } << (type.width() - 1)
             : operand.bits;
}

bool FloatOperation::keeps_denormals(Type type) const {
  using enum Op;
  const bool is_listed = is_correctly_rounded(op_) || is_sum_of_products(op_) ||
                         is_comparison(op_) || is_minimum_or_maximum(op_) ||
                         is_one_of(op_, {fneg, fabs, fsign, radians, degrees, mix, pack_half2x16});
  return !type.is(Kind::float_) ||
         (is_listed && m.shader.has_float_control(Mode::denorm_preserve, type.width()));
}

uint64_t FloatOperation::flushed(Type type, BoundedValue operand) const {
  return is_denormal(type, float_value(type, operand.bits)) && !keeps_denormals(type)
             ? flush_denormal(type, operand.bits)
             : operand.bits;
}

bool FloatOperation::is_relaxed() const {
  return m.tolerance.relaxed && m.shader.is(m.current, Trait::alu) && attrs_.get(attr::relaxed);
}

uint64_t FloatOperation::relaxed(Type type, BoundedValue operand) const {
  if (!is_relaxed() || type != types::f32)
    return operand.bits;
  const uint64_t half = float_bits(types::f16, float_value(type, operand.bits));
  return float_bits(type, float_value(types::f16, half));
}

// Whether a compiler may assume that the op never meets this number. An infinity that only bounds a
// comparison, a minimum or a maximum is kept, as a NaN is by the ops that are chosen for it.
bool FloatOperation::may_lose(double number) const {
  if (std::isfinite(number))
    return false;
  if (!flags_.has(std::isnan(number) ? FastMath::not_nan : FastMath::not_inf))
    return false;
  const bool is_kept =
      is_chosen_for_nan(op_) ||
      (std::isinf(number) && (is_minimum_or_maximum(op_) || op_ == Op::fneg || op_ == Op::fabs));
  return flags_.has(FastMath::given) || !is_kept;
}

// The error that another implementation of the op may have: a few units in the last place, of the
// operands where terms may cancel.
double FloatOperation::imprecision(double result) const {
  const bool is_basic = is_correctly_rounded(op_);
  const bool is_rearranged = flags_.has_any(rearranging_flags);
  if (!is_rearranged && (is_basic || op_ == Op::fma_fused))
    return 0;
  // Such arithmetic may overflow on the way, and Vulkan gives no precision for so large a divisor.
  const auto is_huge = [](Type type, double number, BoundedValue) {
    return type.width() >= 16 &&
           std::fabs(number) > largest_finite(type) * (type == types::f16 ? 0x1p-3 : 0x1p-24);
  };
  if (is_huge(type_, result, {}) || any_operand(is_huge))
    return unbounded;
  double sum = 0;
  double product = 1;
  for (const Argument &argument : arguments_) {
    double largest = 0;
    for (const BoundedValue &value : argument.values)
      largest = std::max(largest, std::fabs(Scalar{argument.type, value.bits}.number()));
    sum += largest;
    product *= std::max(largest, 1.0);
  }
  const double scale = op_ == Op::fadd || op_ == Op::fsub ? sum
                       : is_basic || op_ == Op::fdiv || op_ == Op::frcp
                           ? std::fabs(result)
                           : std::max(std::fabs(result), 1.0) * product;
  const double units = is_basic ? 1 : is_transcendental(op_) && type_.width() >= 32 ? 4096 : 16;
  // Below the least normal number, the distance between floats no longer shrinks. That also holds
  // for a product that has underflowed to zero.
  const auto is_zero = [](Type, double number, BoundedValue) { return number == 0; };
  return std::max(scale, scale == 0 && any_operand(is_zero) ? 0 : least_normal(type_)) *
         epsilon(type_) * units;
}

void FloatOperation::add_rounding(BoundedValue &result, double number) const {
  if (m.tolerance.arithmetic && arguments_[0].type.is_float())
    widen(result, imprecision(number));
  if (result.error > any_encoding)
    widen(result, std::fabs(number) * epsilon(type_));
  if (is_relaxed() && type_ == types::f32) {
    const double units = is_correctly_rounded(op_) ? 1 : 16;
    widen(result, std::fabs(number) > 0x1p14
                      ? unbounded
                      : std::max(std::fabs(number), units == 1 ? 0x1p-4 : 1) * units * 0x1p-10);
  }
}

// The values of a periodic op at the two ends of an operand's error do not bound those in between.
void FloatOperation::add_wrap_around(BoundedValue &result) const {
  if (!is_one_of(op_, {Op::sin, Op::cos, Op::tan, Op::fract, Op::fmod, Op::frem}))
    return;
  const BoundedValue x = arguments_[0].values[0];
  const double error = x.error > any_encoding ? x.error : 0;
  const auto is_near_whole = [](double number, double distance) {
    return distance != 0 && std::fabs(number - std::round(number)) <= distance;
  };
  const double number = float_value(type_, x.bits);
  if (op_ == Op::sin || op_ == Op::cos) {
    // Over a short interval, the two ends do bound them.
    widen(result, error > 0.25 ? std::min(error, 2.0) : 0);
  } else if (op_ == Op::tan) {
    if (is_near_whole(number / std::numbers::pi - 0.5, error / std::numbers::pi))
      widen(result, unbounded);
  } else if (op_ == Op::fract) {
    widen(result, is_near_whole(number, error) ? 1 : 0);
  } else {
    // A quotient that is a whole number may also be rounded to just below it.
    const BoundedValue y = arguments_[1].values[0];
    const double divisor = std::fabs(float_value(type_, y.bits));
    const double quotient = std::fabs(number) / divisor;
    const double relative = (y.error > any_encoding ? y.error / divisor : 0) +
                            (m.tolerance.arithmetic ? 4 * epsilon(type_) : 0);
    widen(result, is_near_whole(quotient, error / divisor + quotient * relative) ? divisor : 0);
  }
}

// The quotients at the two ends of a divisor's error do not bound those around a zero in between.
bool FloatOperation::may_divide_by_zero() const {
  if (!is_one_of(op_, {Op::fdiv, Op::frcp, Op::normalize}))
    return false;
  const std::span<const BoundedValue> divisor = arguments_.back().values;
  const auto reaches_zero = [&](BoundedValue value) {
    return std::fabs(float_value(type_, value.bits)) <= value.error;
  };
  return worst_error(divisor) > any_encoding && std::ranges::all_of(divisor, reaches_zero);
}

// A division may be a multiplication by the reciprocal, which is exact for a power of two.
bool FloatOperation::can_be_unrounded() const {
  int exponent = 0;
  const bool scales =
      op_ == Op::fdiv &&
      std::fabs(std::frexp(float_value(type_, arguments_[1].values[0].bits), &exponent)) == 0.5;
  return !is_relaxed() && (is_correctly_rounded(op_) || is_sum_of_products(op_) ||
                           op_ == Op::fneg || op_ == Op::fract || scales);
}

void FloatOperation::widen_result(BoundedValue &result) const {
  const double number = type_.is_float() ? float_value(type_, result.bits) : 1;
  if (type_.is_float() && !is_exact_op(op_) && std::isfinite(number))
    add_rounding(result, number);
  add_wrap_around(result);
  if (may_divide_by_zero())
    widen(result, unbounded);
  if (!m.tolerance.special_floats)
    return;
  const auto is_special = [](Type, double x, BoundedValue) { return !std::isfinite(x); };
  // A rearranged expression need not overflow where this one does.
  const bool overflows = std::isinf(number) && op_ != Op::fdiv && m.tolerance.arithmetic &&
                         flags_.has_any(rearranging_flags) && !any_operand(is_special);
  if (overflows || may_lose(number) ||
      any_operand([&](Type, double x, BoundedValue) { return may_lose(x); }))
    result.error = std::max(result.error, unbounded);
  if (!type_.is_float())
    return;
  const bool must_flush = (m.program.flushed_widths & type_.width()) != 0 && !is_exact_op(op_);
  if (is_denormal(type_, number) && !must_flush && !keeps_denormals(type_))
    widen(result, std::fabs(number));
  if (result.error > any_encoding && !keeps_denormals(type_))
    result.error = std::max(result.error, std::numeric_limits<float>::min());
  // GLSL.std.450 lets Round take a tie in either direction.
  const auto may_be_tie = [](Type, double x, BoundedValue value) {
    return std::fabs(x - std::floor(x) - 0.5) <= 2.0 * value.error;
  };
  if (op_ == Op::fround && any_operand(may_be_tie))
    widen(result, 1);
  const bool is_zero = number == 0 || (must_flush && is_denormal(type_, number));
  const bool has_either_sign = flags_.has(FastMath::no_signed_zero) || is_minimum_or_maximum(op_);
  // A conversion from integers has no zero but +0 to give.
  if (std::isnan(number) || (is_zero && has_either_sign && arguments_[0].type.is_float()))
    result.error = std::max(result.error, any_encoding);
  const auto is_rounded = [](Type type, double x, BoundedValue value) {
    return !is_round_number(type, x) || (value.error > any_encoding && value.is_unrounded == 0);
  };
  if (can_be_unrounded() && is_round_number(type_, number) && !any_operand(is_rounded))
    result.is_unrounded = 1;
}

} // namespace weft::eval
