// ALU instructions. weft/alu.h gives their bits; this file moves aggregates and carries errors
// along.
#include "eval/interpreter/machine.h"

#include "eval/interpreter/errors.h"

#include <weft/alu.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <cmath>

namespace weft::eval {

namespace {

constexpr size_t most_arguments = 4;

// One ALU op on scalars and vectors, whose operands can be nudged to see how the result moves.
class Calculation {
public:
  Calculation(Machine &m, Op op, Type type, Attrs attrs, std::span<const Argument> arguments)
      : op_(op), type_(type), attrs_(attrs), arguments_(arguments) {
    size_t total = type.components();
    for (const Argument &argument : arguments)
      total += argument.cells.size();
    if (m.spare_words.size() < total)
      m.spare_words.resize(total);
    result_ = m.spare_words.data();
    uint64_t *next = result_ + type.components();
    for (size_t i = 0; i < arguments.size(); ++i) {
      words_[i] = next;
      operands_[i] = {arguments[i].type, next};
      for (const Cell &cell : arguments[i].cells) {
        *next++ = cell.bits;
        worst_ = std::max(worst_, cell.error);
      }
    }
  }

  float worst_operand() const { return worst_; }

  // Gives every component the worst operand's error, unless that is a distance.
  bool run(std::span<Cell> result) {
    const bool defined = evaluate();
    const float error = worst_ >= uncertain ? worst_ : defined ? 0 : undefined;
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = {result_[i], error};
    return defined;
  }

  // To first order, the sum of what each operand's error does alone. All of them together catch
  // the product of two errors, and a threshold that only their sum crosses.
  void add_distances(std::span<Cell> result) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      for (size_t c = 0; c < arguments_[i].cells.size(); ++c) {
        if (arguments_[i].cells[c].error != 0)
          add_swing(result, std::plus(), [&](double sign) { nudge(i, c, sign); });
      }
    }
    add_swing(result, std::ranges::max, [&](double sign) {
      for (size_t i = 0; i < arguments_.size(); ++i) {
        for (size_t c = 0; c < arguments_[i].cells.size(); ++c)
          nudge(i, c, i % 2 == 0 ? sign : -sign);
      }
    });
    if (is_float_equality() &&
        std::fabs(number(0) - number(1)) <=
            double{arguments_[0].cells[0].error} + arguments_[1].cells[0].error)
      result[0].error = uncertain;
  }

private:
  bool evaluate() {
    return evaluate_alu(op_, type_, attrs_, {operands_, arguments_.size()}, result_);
  }
  bool is_float_equality() const {
    return is_comparison(op_) && op_info(op_).traits.has(Trait::commutative) &&
           arguments_[0].type.is_float();
  }
  double number(size_t i) const {
    return float_value(arguments_[i].type, arguments_[i].cells[0].bits);
  }
  void nudge(size_t i, size_t c, double sign) {
    words_[i][c] = nudged(arguments_[i].type, arguments_[i].cells[c], sign);
  }

  template <class Combine, class Nudge>
  void add_swing(std::span<Cell> result, Combine combine, Nudge move) {
    std::vector<float> swing(result.size());
    for (const double sign : {-1.0, 1.0}) {
      move(sign);
      const bool defined = evaluate();
      for (size_t i = 0; i < result.size(); ++i)
        swing[i] = std::max(swing[i], defined ? gap(type_, result[i].bits, result_[i]) : uncertain);
    }
    move(0);
    for (size_t i = 0; i < result.size(); ++i)
      result[i].error = error_of(combine(double{result[i].error}, double{swing[i]}));
  }

  Op op_;
  Type type_;
  Attrs attrs_;
  std::span<const Argument> arguments_;
  AluOperand operands_[most_arguments];
  uint64_t *words_[most_arguments] = {};
  uint64_t *result_;
  float worst_ = 0;
};

// These never round: the result is an operand, or a whole number.
bool is_exact_op(Op op) {
  switch (op) {
  case Op::fneg:
  case Op::fabs:
  case Op::fsign:
  case Op::floor:
  case Op::ceil:
  case Op::ftrunc:
  case Op::fround:
  case Op::fround_even:
  case Op::fmin:
  case Op::fmax:
  case Op::nmin:
  case Op::nmax:
  case Op::step:
  case Op::fclamp:
  case Op::nclamp:
    return true;
  default:
    return false;
  }
}

bool is_transcendental(Op op) {
  switch (op) {
  case Op::sin:
  case Op::cos:
  case Op::tan:
  case Op::asin:
  case Op::acos:
  case Op::atan:
  case Op::atan2:
  case Op::sinh:
  case Op::cosh:
  case Op::tanh:
  case Op::asinh:
  case Op::acosh:
  case Op::atanh:
  case Op::exp:
  case Op::log:
  case Op::exp2:
  case Op::log2:
  case Op::pow:
    return true;
  default:
    return false;
  }
}

// How far another way to work out the op may be off: "Precision and Operation of SPIR-V
// Instructions" allows a few units in the last place, of the operands where terms may cancel.
double imprecision(Op op, Type type, std::span<const Argument> arguments, double result) {
  const bool is_basic =
      op == Op::fadd || op == Op::fsub || op == Op::fmul || op == Op::fscale || op == Op::f2f;
  double scale = std::fabs(result);
  if (!is_basic && op != Op::fdiv) {
    double product = 1;
    for (const Argument &argument : arguments) {
      double largest = 1;
      for (const Cell &cell : argument.cells)
        largest = std::max(largest, std::fabs(Scalar{argument.type, cell.bits}.number()));
      product *= largest;
    }
    scale = std::max(scale, 1.0) * product;
  }
  return scale * epsilon(type) *
         (is_basic                                      ? 1
          : is_transcendental(op) && type.width() >= 32 ? 4096
                                                        : 16);
}

// One operand decides these alone, whatever the other is.
bool is_absorbed(Op op, Type type, std::span<const Argument> arguments) {
  const bool by_ones = op == Op::bor || op == Op::ior;
  if (!by_ones && op != Op::band && op != Op::iand && op != Op::imul)
    return false;
  return std::ranges::any_of(arguments, [&](const Argument &argument) {
    return argument.cells[0].error == 0 &&
           argument.cells[0].bits == (by_ones ? width_mask(type.width()) : 0);
  });
}

// `result` is a scalar unless the op mixes components.
bool compute_with_errors(Machine &m, Op op, Type type, Attrs attrs,
                         std::span<const Argument> arguments, std::span<Cell> result) {
  Calculation calculation(m, op, type, attrs, arguments);
  const bool defined = calculation.run(result);
  const float worst = calculation.worst_operand();
  if (is_absorbed(op, type, arguments))
    result[0].error = 0;
  if (worst >= uncertain || !defined) {
    if (!defined && worst != undefined)
      std::ranges::for_each(result, [](Cell &cell) { cell.error = undefined; });
    return defined || worst == undefined;
  }
  if (worst != 0)
    calculation.add_distances(result);
  if (!type.is_float() || is_exact_op(op) || op == Op::bitcast)
    return true;
  for (Cell &cell : result) {
    const double number = float_value(type, cell.bits);
    if (m.leeway.tolerance.arithmetic && arguments[0].type.is_float())
      widen(cell, imprecision(op, type, arguments, number));
    if (cell.error != 0)
      widen(cell, std::fabs(number) * epsilon(type));
  }
  return true;
}

void select(Type type, std::span<const Cell> conditions, std::span<const Cell> yes,
            std::span<const Cell> no, std::span<Cell> result) {
  for (size_t i = 0; i < result.size(); ++i) {
    const Cell condition = conditions[conditions.size() == 1 ? 0 : i];
    const Cell other = condition.bits != 0 ? no[i] : yes[i];
    Cell chosen = condition.bits != 0 ? yes[i] : no[i];
    if (!condition.defined() || (condition.error != 0 && !type.is_plain())) {
      chosen.error = std::max(chosen.error, condition.error);
    } else if (condition.error != 0) {
      widen(chosen, gap(type, chosen.bits, other.bits));
      widen(chosen, other.error);
    }
    result[i] = chosen;
  }
}

// Takes or replaces the component at an index that is known only now.
void run_dynamic(Machine &m, Lane &lane) {
  const bool inserts = m.op() == Op::insert_dynamic;
  const std::span<const Cell> vector = m.operand(lane, 0);
  const std::span<Cell> result = m.result(lane);
  const Cell index = m.operand(lane, inserts ? 2 : 1)[0];
  if (!index.defined() || index.bits >= vector.size()) {
    if (index.defined())
      m.report(lane, Hazard::out_of_bounds, "the index is outside the vector");
    return void(std::ranges::fill(result, Cell{}));
  }
  if (inserts) {
    std::ranges::copy(vector, result.begin());
    result[index.bits] = m.operand(lane, 1)[0];
  } else {
    result[0] = vector[index.bits];
  }
  for (Cell &cell : result)
    cell.error = std::max(cell.error, index.error);
}

// False for an op that does more than move cells.
bool move_cells(Machine &m, Lane &lane) {
  const std::span<Cell> result = m.result(lane);
  const auto part = [&] {
    return m.program.cell_offset(m.operand_type(0), m.attrs().get(attr::index));
  };
  Cell *next = result.data();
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
      const std::span<const Cell> first = m.operand(lane, 0);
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

// Each component is as good as the bits that it is made of.
void run_bitcast(Machine &m, const Argument &from, Type type, std::span<Cell> result) {
  Calculation(m, Op::bitcast, type, {}, {&from, 1}).run(result);
  const size_t parts = std::max<size_t>(from.cells.size() / result.size(), 1);
  for (size_t i = 0; i < result.size(); ++i)
    result[i].error =
        amplified(worst_error(from.cells.subspan(i * from.cells.size() / result.size(), parts)));
}

void flush_denormals(Type type, std::span<Cell> cells) {
  const double least_normal = type.width() == 16   ? 0x1p-14
                              : type.width() == 32 ? 0x1p-126
                                                   : 0x1p-1022;
  for (Cell &cell : cells) {
    cell.bits = flush_denormal(type, cell.bits);
    if (cell.error != 0)
      widen(cell, least_normal);
  }
}

size_t gather_arguments(const Machine &m, const Lane &lane, Argument *arguments) {
  for (uint32_t i = 0; i < m.operand_count(); ++i)
    arguments[i] = {m.operand_type(i), m.operand(lane, i)};
  return m.operand_count();
}

} // namespace

bool compute(Machine &m, Op op, Type type, Attrs attrs, std::span<const Argument> arguments,
             std::span<Cell> result) {
  if (op == Op::bitcast) {
    run_bitcast(m, arguments[0], type, result);
    return true;
  }
  Calculation whole(m, op, type, attrs, arguments);
  if (whole.worst_operand() == 0 && !m.leeway.tolerance.arithmetic && whole.run(result))
    return true;
  if (!is_componentwise(op))
    return compute_with_errors(m, op, type, attrs, arguments, result);
  bool defined = true;
  for (size_t c = 0; c < result.size(); ++c) {
    Argument scalars[most_arguments];
    for (size_t i = 0; i < arguments.size(); ++i)
      scalars[i] = {arguments[i].type.component(),
                    arguments[i].cells.subspan(arguments[i].cells.size() == 1 ? 0 : c, 1)};
    defined &= compute_with_errors(m, op, type.component(), attrs, {scalars, arguments.size()},
                                   result.subspan(c, 1));
  }
  return defined;
}

Cell compute(Machine &m, Op op, Type scalar, Cell a, Cell b) {
  const Argument arguments[] = {{scalar, {&a, 1}}, {scalar, {&b, 1}}};
  Cell result;
  compute(m, op, is_comparison(op) ? types::boolean : scalar, {}, arguments, {&result, 1});
  return result;
}

void run_alu(Machine &m, Lane &lane) {
  if (move_cells(m, lane))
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
  if (is_controlled && (m.program.flushed_widths & type.width()) != 0 && !is_exact_op(m.op()))
    flush_denormals(type, m.result(lane));
}

void run_mask_op(Machine &m, Lane &lane) {
  const std::span<Cell> result = m.result(lane);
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
  for (Cell &cell : result)
    cell.bits = cell.bits != 0 ? width_mask(m.type().width()) : 0;
}

} // namespace weft::eval
