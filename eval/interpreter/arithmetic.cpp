// ALU instructions. weft/alu.h computes their bits. This file moves aggregates and propagates error
// bounds.
#include "eval/interpreter/machine.h"

#include "eval/interpreter/error_bounds.h"
#include "eval/interpreter/float_rules.h"

#include <weft/alu.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::eval {

namespace {

constexpr size_t most_arguments = 4;

// One ALU op on scalars and vectors, whose operands can be perturbed to see how the result moves.
class Calculation {
public:
  Calculation(Machine &m, Op op, Type type, Attrs attrs, std::span<const Argument> arguments)
      : flushed_widths_(m.program.flushed_widths), op_(op), type_(type), attrs_(attrs),
        arguments_(arguments) {
    size_t total = type.components();
    for (const Argument &argument : arguments)
      total += argument.values.size();
    if (m.temporary_words.size() < total)
      m.temporary_words.resize(total);
    result_ = m.temporary_words.data();
    uint64_t *next = result_ + type.components();
    for (size_t i = 0; i < arguments.size(); ++i) {
      words_[i] = next;
      operands_[i] = {arguments[i].type, next};
      for (const BoundedValue &value : arguments[i].values) {
        *next++ = value.bits;
        worst_ = std::max(worst_, value.error);
        if (value.error == unbounded && arguments[i].type.is_float()) [[unlikely]]
          worst_ = std::max(worst_, maybe_undefined);
      }
    }
  }

  float worst_operand() const { return worst_; }

  // Evaluates the op. An unbounded or undefined operand makes every component so. Finite bounds are
  // left to add_distances().
  bool run(std::span<BoundedValue> result) {
    const bool defined = evaluate();
    const float error = worst_ >= unbounded ? worst_ : defined ? 0 : undefined;
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = {result_[i], error};
    return defined;
  }

  // To first order, the result's error is the sum of the effects of each operand's error alone.
  // Perturbing all operands at once also catches the product of two errors, and a threshold that
  // only their sum crosses.
  void add_distances(std::span<BoundedValue> result) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      for (size_t c = 0; c < arguments_[i].values.size(); ++c) {
        if (arguments_[i].values[c].error > any_encoding)
          add_deviation(result, std::plus(), [&](double sign) { perturb(i, c, sign); });
      }
    }
    add_deviation(result, std::ranges::max, [&](double sign) {
      for (size_t i = 0; i < arguments_.size(); ++i) {
        for (size_t c = 0; c < arguments_[i].values.size(); ++c)
          perturb(i, c, i % 2 == 0 ? sign : -sign);
      }
    });
    if (is_float_equality() &&
        std::fabs(number(0) - number(1)) <=
            double{arguments_[0].values[0].error} + arguments_[1].values[0].error)
      result[0].error = unbounded;
  }

  // Widens the result to cover what the op gives when `change(type, value)` replaces the bits of
  // each float operand.
  template <class Change> void add_alternative(std::span<BoundedValue> result, Change change) {
    bool differs = false;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      for (size_t c = 0; arguments_[i].type.is_float() && c < arguments_[i].values.size(); ++c) {
        words_[i][c] = change(arguments_[i].type.component(), arguments_[i].values[c]);
        differs |= words_[i][c] != arguments_[i].values[c].bits;
      }
    }
    if (!differs)
      return;
    const bool defined = evaluate();
    const bool flushes =
        type_.is(Kind::float_) && (flushed_widths_ & type_.width()) != 0 && !is_exact_op(op_);
    const auto stored = [&](uint64_t bits) { return flushes ? flush_denormal(type_, bits) : bits; };
    for (size_t i = 0; i < result.size(); ++i) {
      widen(result[i],
            defined ? error_between(type_, stored(result[i].bits), stored(result_[i])) : unbounded);
      if (result_[i] != result[i].bits)
        result[i].error = std::max(result[i].error, any_encoding);
    }
  }

private:
  bool evaluate() {
    return evaluate_alu(op_, type_, attrs_, {operands_, arguments_.size()}, result_);
  }
  bool is_float_equality() const {
    return is_comparison(op_) && traits_of(op_).has(Trait::commutative) &&
           arguments_[0].type.is_float();
  }
  double number(size_t i) const {
    return float_value(arguments_[i].type, arguments_[i].values[0].bits);
  }
  void perturb(size_t i, size_t c, double sign) {
    words_[i][c] = perturbed(arguments_[i].type, arguments_[i].values[c], sign);
  }

  template <class Combine, class Perturb>
  void add_deviation(std::span<BoundedValue> result, Combine combine, Perturb move) {
    std::vector<float> deviation(result.size());
    for (const double sign : {-1.0, 1.0}) {
      move(sign);
      const bool defined = evaluate();
      for (size_t i = 0; i < result.size(); ++i)
        deviation[i] = std::max(
            deviation[i], defined ? error_between(type_, result[i].bits, result_[i]) : unbounded);
    }
    move(0);
    for (size_t i = 0; i < result.size(); ++i)
      result[i].error = error_of(combine(double{result[i].error}, double{deviation[i]}));
  }

  uint32_t flushed_widths_;
  Op op_;
  Type type_;
  Attrs attrs_;
  std::span<const Argument> arguments_;
  AluOperand operands_[most_arguments];
  uint64_t *words_[most_arguments] = {};
  uint64_t *result_;
  float worst_ = 0;
};

// Whether an operand is exactly the op's absorbing element, as in `x & 0`. The other operand's
// error then has no effect.
bool is_absorbed(Op op, Type type, std::span<const Argument> arguments) {
  const bool by_ones = op == Op::bor || op == Op::ior;
  if (!by_ones && op != Op::band && op != Op::iand && op != Op::imul)
    return false;
  return std::ranges::any_of(arguments, [&](const Argument &argument) {
    return argument.values[0].error == 0 &&
           argument.values[0].bits == (by_ones ? width_mask(type.width()) : 0);
  });
}

// `result` is a scalar unless the op mixes components.
bool compute_with_errors(Machine &m, Op op, Type type, Attrs attrs,
                         std::span<const Argument> arguments, std::span<BoundedValue> result) {
  Calculation calculation(m, op, type, attrs, arguments);
  const bool defined = calculation.run(result);
  const float worst = calculation.worst_operand();
  if (is_absorbed(op, type, arguments))
    result[0].error = 0;
  if (worst >= unbounded || !defined) {
    if (!defined && worst != undefined)
      std::ranges::for_each(result, [](BoundedValue &value) { value.error = undefined; });
    return defined || worst == undefined;
  }
  if (!type.is_float() && !arguments[0].type.is_float())
    return true;
  const FloatOperation operation(m, op, type, attrs, arguments);
  if (worst > any_encoding && !operation.sees_exact_operands())
    calculation.add_distances(result);
  if (m.tolerance.special_floats) {
    calculation.add_alternative(
        result, [&](Type of, BoundedValue value) { return operation.with_other_zero(of, value); });
    calculation.add_alternative(
        result, [&](Type of, BoundedValue value) { return operation.flushed(of, value); });
  }
  if (m.tolerance.relaxed)
    calculation.add_alternative(
        result, [&](Type of, BoundedValue value) { return operation.relaxed(of, value); });
  for (BoundedValue &value : result)
    operation.widen_result(value);
  return true;
}

void select(Type type, std::span<const BoundedValue> conditions, std::span<const BoundedValue> yes,
            std::span<const BoundedValue> no, std::span<BoundedValue> result) {
  for (size_t i = 0; i < result.size(); ++i) {
    const BoundedValue condition = conditions[conditions.size() == 1 ? 0 : i];
    const BoundedValue other = condition.bits != 0 ? no[i] : yes[i];
    BoundedValue chosen = condition.bits != 0 ? yes[i] : no[i];
    if (condition.error >= maybe_undefined || (condition.error != 0 && !type.is_plain())) {
      chosen.error = std::max(chosen.error, condition.error);
    } else if (condition.error != 0) {
      widen(chosen, error_between(type, chosen.bits, other.bits));
      widen(chosen, other.error);
      chosen.is_unrounded = 0;
      chosen.is_flushed = 0;
      if (type.is_float())
        chosen.error = std::max(chosen.error, any_encoding);
    }
    result[i] = chosen;
  }
}

// Takes or replaces the component at a dynamic index.
void run_dynamic(Machine &m, Lane &lane) {
  const bool inserts = m.op() == Op::insert_dynamic;
  const std::span<const BoundedValue> vector = m.operand(lane, 0);
  const std::span<BoundedValue> result = m.result(lane);
  const BoundedValue index = m.operand(lane, inserts ? 2 : 1)[0];
  if (!index.defined() || index.bits >= vector.size()) {
    if (index.defined())
      m.report(lane, Hazard::out_of_bounds, "the index is outside the vector");
    return void(std::ranges::fill(result, BoundedValue{}));
  }
  if (inserts) {
    std::ranges::copy(vector, result.begin());
    result[index.bits] = m.operand(lane, 1)[0];
  } else {
    result[0] = vector[index.bits];
  }
  for (BoundedValue &value : result)
    value.error = std::max(value.error, index.error);
}

// Runs an op that only copies scalars. Returns false for any other op.
bool move_values(Machine &m, Lane &lane) {
  const std::span<BoundedValue> result = m.result(lane);
  const auto part = [&] {
    return m.program.scalar_offset(m.operand_type(0), m.attrs().get(attr::index));
  };
  BoundedValue *next = result.data();
  switch (m.op()) {
  case Op::construct:
  case Op::copy_logical:
    for (const Value operand : m.shader.operands(m.current))
      next = std::ranges::copy(m.value(lane, operand), next).out;
    return true;
  case Op::extract:
    std::copy_n(m.operand(lane, 0).data() + part(), result.size(), next);
    return true;
  case Op::insert:
    std::ranges::copy(m.operand(lane, 0), next);
    std::ranges::copy(m.operand(lane, 1), next + part());
    return true;
  case Op::shuffle:
    for (uint32_t i = 0; i < result.size(); ++i) {
      const std::span<const BoundedValue> first = m.operand(lane, 0);
      const uint32_t from = m.attrs().get(attr::lanes)[i];
      result[i] = from < first.size() ? first[from] : m.operand(lane, 1)[from - first.size()];
    }
    return true;
  case Op::extract_dynamic:
  case Op::insert_dynamic:
    run_dynamic(m, lane);
    return true;
  case Op::select:
    select(m.type(), m.operand(lane, 0), m.operand(lane, 1), m.operand(lane, 2), result);
    return true;
  default:
    return false;
  }
}

// A component of the result is exact only if all the components that its bits come from are.
void run_bitcast(Machine &m, const Argument &from, Type type, std::span<BoundedValue> result) {
  Calculation(m, Op::bitcast, type, {}, {&from, 1}).run(result);
  const size_t parts = std::max<size_t>(from.values.size() / result.size(), 1);
  for (size_t i = 0; i < result.size(); ++i)
    result[i].error = unbounded_unless_exact(
        worst_error(from.values.subspan(i * from.values.size() / result.size(), parts)));
}

// An operand with an error may be part of an expression that is rearranged, and so not flushed
// here.
void flush_denormals(Type type, std::span<BoundedValue> values,
                     std::span<const Argument> arguments) {
  const bool stands_alone = std::ranges::all_of(
      arguments, [](const Argument &argument) { return worst_error(argument.values) == 0; });
  for (BoundedValue &value : values) {
    value.is_flushed = stands_alone ? 1 : 0;
    value.bits = flush_denormal(type, value.bits);
    if (value.error > any_encoding)
      widen(value, least_normal(type));
  }
}

size_t gather_arguments(const Machine &m, const Lane &lane, Argument *arguments) {
  for (uint32_t i = 0; i < m.operand_count(); ++i)
    arguments[i] = {m.operand_type(i), m.operand(lane, i)};
  return m.operand_count();
}

} // namespace

bool compute(Machine &m, Op op, Type type, Attrs attrs, std::span<const Argument> arguments,
             std::span<BoundedValue> result) {
  if (op == Op::bitcast) {
    run_bitcast(m, arguments[0], type, result);
    return true;
  }
  Calculation whole(m, op, type, attrs, arguments);
  const bool has_tolerance = (m.tolerance.arithmetic || m.tolerance.special_floats) &&
                             (type.is_float() || arguments[0].type.is_float());
  if (whole.worst_operand() == 0 && !has_tolerance && whole.run(result))
    return true;
  if (!is_componentwise(op))
    return compute_with_errors(m, op, type, attrs, arguments, result);
  bool defined = true;
  for (size_t c = 0; c < result.size(); ++c) {
    Argument scalars[most_arguments];
    for (size_t i = 0; i < arguments.size(); ++i)
      scalars[i] = {arguments[i].type.component(),
                    arguments[i].values.subspan(arguments[i].values.size() == 1 ? 0 : c, 1)};
    defined &= compute_with_errors(m, op, type.component(), attrs, {scalars, arguments.size()},
                                   result.subspan(c, 1));
  }
  return defined;
}

BoundedValue compute(Machine &m, Op op, Type scalar, BoundedValue a, BoundedValue b) {
  const Argument arguments[] = {{scalar, {&a, 1}}, {scalar, {&b, 1}}};
  BoundedValue result;
  compute(m, op, is_comparison(op) ? types::boolean : scalar, {}, arguments, {&result, 1});
  return result;
}

void run_alu(Machine &m, Lane &lane) {
  if (move_values(m, lane))
    return;
  Argument arguments[most_arguments];
  const size_t count = gather_arguments(m, lane, arguments);
  const Type type = m.type();
  const bool is_controlled = type.is(Kind::float_) && m.op() != Op::bitcast;
  Attrs attrs = m.attrs();
  if (is_controlled && (m.program.truncated_widths & type.width()) != 0 &&
      attrs.get(attr::rounding) == Rounding::none)
    attrs.set(attr::rounding, Rounding::rtz);
  if (!compute(m, m.op(), type, attrs, {arguments, count}, m.result(lane)))
    m.report(lane, Hazard::undefined_result, "it has no result for these operands");
  if (m.op() == Op::fround && m.environment.rounds_ties_away) {
    for (size_t c = 0; c < type.components(); ++c)
      m.result(lane)[c].bits =
          float_bits(type.component(), std::round(float_value(type, arguments[0].values[c].bits)));
  }
  if (is_controlled && (m.program.flushed_widths & type.width()) != 0 && !is_exact_op(m.op()))
    flush_denormals(type, m.result(lane), {arguments, count});
}

void run_alu_for_subgroup(Machine &m) {
  constexpr uint32_t most_components = 4;
  const Op op = m.op();
  const Type type = m.type();
  const Attrs attrs = m.attrs();
  const uint32_t count = m.operand_count();
  bool is_simple = !is_move(op) && op != Op::fround && type.components() <= most_components &&
                   !m.tolerance.arithmetic && !m.tolerance.special_floats &&
                   (m.program.truncated_widths | m.program.flushed_widths) == 0;
  uint64_t words[most_arguments][most_components] = {};
  AluOperand operands[most_arguments];
  Value sources[most_arguments];
  for (uint32_t i = 0; i < count && is_simple; ++i) {
    sources[i] = m.shader.operand(m.current, i);
    operands[i] = {m.shader.type(sources[i]), words[i]};
    is_simple = operands[i].type.components() <= most_components;
  }
  uint64_t result[most_components] = {};
  bool has_result = false; // for `words`; the next lane often has the same operands
  for (const uint32_t index : m.subgroup->active) {
    Lane &lane = m.subgroup->lanes[index];
    bool is_exact = is_simple;
    for (uint32_t i = 0; i < count && is_simple; ++i) {
      uint64_t *word = words[i];
      for (const BoundedValue &value : m.value(lane, sources[i])) {
        is_exact &= value.error == 0;
        has_result &= std::exchange(*word++, value.bits) == value.bits;
      }
    }
    has_result =
        is_exact && (has_result || evaluate_alu(op, type, attrs, {operands, count}, result));
    if (has_result)
      std::transform(result, result + type.components(), m.result(lane).begin(), exact);
    else
      run_alu(m, lane);
  }
}

void run_mask_op(Machine &m, Lane &lane) {
  const std::span<BoundedValue> result = m.result(lane);
  if (m.op() == Op::select_mask)
    return select(m.type(), m.operand(lane, 0), m.operand(lane, 1), m.operand(lane, 2), result);
  if (m.op() == Op::compare_mask) {
    Argument arguments[most_arguments];
    const size_t count = gather_arguments(m, lane, arguments);
    compute(m, m.attrs().get(attr::operation), types::boolean.vector(m.type().components()), {},
            {arguments, count}, result);
  } else {
    std::ranges::copy(m.operand(lane, 0), result.begin());
  }
  for (BoundedValue &value : result)
    value.bits = value.bits != 0 ? width_mask(m.type().width()) : 0;
}

} // namespace weft::eval
