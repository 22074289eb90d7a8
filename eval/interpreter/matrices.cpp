// Cooperative matrices. Each lane holds an equal run of the elements, in row-major order.
#include "eval/interpreter/machine.h"

#include "support/fail.h"

#include <weft/numbers.h>

namespace weft::eval {

namespace {

// Calls `visit(index in the lane, row, column)` for the lane's share of a matrix.
template <class Visit>
void for_each_element(const Machine &m, const Lane &lane, Type type, Visit visit) {
  const TypeInfo &matrix = m.shader.info(type);
  const uint64_t share = m.program.scalar_count(type);
  for (uint64_t i = 0; i < share; ++i) {
    const uint64_t number = lane.index * share + i;
    if (number < uint64_t{matrix.length} * matrix.stride)
      visit(i, number / matrix.stride, number % matrix.stride);
  }
}

BoundedValue element_at(const Machine &m, uint32_t operand, uint64_t row, uint64_t column) {
  const Type type = m.operand_type(operand);
  const uint64_t share = m.program.scalar_count(type);
  const uint64_t number = row * m.shader.info(type).stride + column;
  return neighbour(m, number / share, m.shader.operand(m.current, operand),
                   static_cast<uint32_t>(number % share));
}

// Loads and stores the elements of the current instruction's matrix. The stride counts pointees,
// which need not be of the matrix's type. Memory without a layout is accessed in its own scalars,
// called words here, which may be wider or narrower than an element.
class MatrixMemory {
public:
  MatrixMemory(Machine &machine, Lane &own, Type matrix)
      : m(machine), lane(own), scalar_(m.shader.info(matrix).element),
        line_length_(is_column_major_ ? m.shader.info(matrix).length
                                      : m.shader.info(matrix).stride) {
    if (!pointee_.is_plain() || pointee_.is_bool())
      unsupported("the interpreter cannot run ", m.shader.info(m.op()).name,
                  " on memory that does not hold numbers");
  }

  BoundedValue load_element(uint64_t row, uint64_t column) {
    const auto [line, index] = place_of(row, column);
    BoundedValue element = exact(0);
    for (uint64_t bit = 0; bit < scalar_.width(); bit += word().width()) {
      const uint64_t from = index * scalar_.width() + bit;
      const BoundedValue part = load_word(line, from / word().width());
      element.bits |= (part.bits >> from % word().width() << bit) & width_mask(scalar_.width());
      element.error = std::max(element.error, error_in_other_type(part));
    }
    return element;
  }

  // The lane that has the first element of a word stores the whole word.
  void store_element(uint64_t row, uint64_t column, BoundedValue element) {
    const auto [line, index] = place_of(row, column);
    const uint32_t width = word().width();
    const uint64_t first_bit = index * scalar_.width();
    if (first_bit % width != 0)
      return;
    const uint64_t count = std::max(width / scalar_.width(), 1U);
    BoundedValue joined{element.bits, error_in_other_type(element)};
    for (uint64_t i = 1; i < count; ++i) {
      const uint64_t shift = i * scalar_.width();
      BoundedValue next;
      if (index + i < line_length_) {
        next = is_column_major_ ? element_at(m, 1, row + i, column)
                                : element_at(m, 1, row, column + i);
      } else {
        next = load_word(line, first_bit / width);
        next.bits = next.bits >> shift & width_mask(scalar_.width());
      }
      joined.bits |= next.bits << shift;
      joined.error = std::max(joined.error, error_in_other_type(next));
    }
    for (uint64_t bit = 0; bit < scalar_.width(); bit += width) {
      const BoundedValue part{joined.bits >> bit & width_mask(width), joined.error};
      store(m, lane, pointer_to(line, (first_bit + bit) / width), word(), {&part, 1});
    }
  }

private:
  Type word() const { return has_layout_ ? scalar_ : pointee_.component(); }

  float error_in_other_type(BoundedValue value) const {
    return word() == scalar_ ? value.error : unbounded_unless_exact(value.error);
  }

  // A line is a row or a column, whichever is contiguous in memory.
  std::pair<uint64_t, uint64_t> place_of(uint64_t row, uint64_t column) const {
    return is_column_major_ ? std::pair(column, row) : std::pair(row, column);
  }

  Pointer pointer_to(uint64_t line, uint64_t word_index) const {
    Pointer pointer = m.pointer(lane, 0);
    const BoundedValue stride = m.operand(lane, m.operand_count() - 1)[0];
    pointer.offset +=
        line * stride.bits * pointee_.components() * (has_layout_ ? byte_size(pointee_) : 1) +
        word_index * (has_layout_ ? byte_size(scalar_) : 1);
    pointer.error = std::max(pointer.error, stride.error);
    return pointer;
  }

  BoundedValue load_word(uint64_t line, uint64_t word_index) {
    BoundedValue value;
    load(m, lane, pointer_to(line, word_index), word(), {&value, 1});
    return value;
  }

  Machine &m;
  Lane &lane;
  const bool is_column_major_ = m.attrs().get(attr::column_major);
  const bool has_layout_ = m.program.roots[m.pointer(lane, 0).root].has_layout();
  const Type pointee_ = m.shader.pointee(m.operand_type(0));
  const Type scalar_;
  const uint64_t line_length_;
};

BoundedValue converted(Machine &m, BoundedValue value, Type from, bool is_signed, Type to) {
  const Argument argument{from, {&value, 1}};
  BoundedValue result;
  compute(m,
          from.is_float() ? Op::f2f
          : is_signed     ? Op::s2s
                          : Op::u2u,
          to, {}, {&argument, 1}, {&result, 1});
  return result;
}

void multiply_add(Machine &m, Lane &lane) {
  const Type scalar = m.shader.info(m.type()).element;
  const Set<MatrixSign> signs = m.attrs().get(attr::signs);
  const auto term = [&](uint32_t operand, uint64_t row, uint64_t column) {
    const Type from = m.shader.info(m.operand_type(operand)).element;
    if (from.is_float() != scalar.is_float())
      unsupported("the interpreter cannot multiply matrices of both floats and integers");
    return converted(m, element_at(m, operand, row, column), from,
                     signs.has(static_cast<MatrixSign>(operand)), scalar);
  };
  const Op add = scalar.is_float() ? Op::fadd : Op::iadd;
  const Op last_add = scalar.is_float() || !m.attrs().get(attr::saturate) ? add
                      : signs.has(MatrixSign::result)                     ? Op::sadd_sat
                                                                          : Op::uadd_sat;
  const uint32_t inner = m.shader.info(m.operand_type(0)).stride;
  for_each_element(m, lane, m.type(), [&](uint64_t i, uint64_t row, uint64_t column) {
    m.charge_budget(inner);
    BoundedValue sum = exact(0);
    for (uint32_t k = 0; k < inner; ++k) {
      const BoundedValue a = term(0, row, k);
      const BoundedValue b = term(1, k, column);
      sum = compute(m, add, scalar, sum,
                    compute(m, scalar.is_float() ? Op::fmul : Op::imul, scalar, a, b));
    }
    m.result(lane)[i] = compute(m, last_add, scalar, sum, term(2, row, column));
  });
}

void apply(Machine &m, Lane &lane, Op op, Attrs attrs) {
  const std::span<BoundedValue> result = m.result(lane);
  for (size_t i = 0; i < result.size(); ++i) {
    Argument arguments[2];
    for (uint32_t k = 0; k < m.operand_count(); ++k) {
      const Type type = m.operand_type(k);
      arguments[k] = {type.is_plain() ? type : m.shader.info(type).element,
                      m.operand(lane, k).subspan(type.is_plain() ? 0 : i, 1)};
    }
    compute(m, op, m.shader.info(m.type()).element, attrs, {arguments, m.operand_count()},
            result.subspan(i, 1));
  }
}

} // namespace

void run_matrix_op(Machine &m, Lane &lane) {
  const std::span<BoundedValue> result = m.result(lane);
  const std::span<const BoundedValue> first = m.operand(lane, 0);
  const uint32_t index = m.attrs().get(attr::index);
  switch (m.op()) {
  case Op::cmat_load:
  case Op::cmat_store: {
    const Type type = m.op() == Op::cmat_load ? m.type() : m.operand_type(1);
    MatrixMemory memory(m, lane, type);
    std::ranges::fill(result, BoundedValue{});
    return for_each_element(m, lane, type, [&](uint64_t i, uint64_t row, uint64_t column) {
      if (m.op() == Op::cmat_load)
        result[i] = memory.load_element(row, column);
      else
        memory.store_element(row, column, m.operand(lane, 1)[i]);
    });
  }
  case Op::cmat_multiply_add:
    std::ranges::fill(result, BoundedValue{});
    return multiply_add(m, lane);
  case Op::cmat_length:
    result[0] = exact(first.size());
    return;
  case Op::cmat_splat:
    return void(std::ranges::fill(result, first[0]));
  case Op::cmat_extract:
    result[0] = index < first.size() ? first[index] : BoundedValue{};
    return;
  case Op::cmat_insert:
    std::ranges::copy(first, result.begin());
    if (index < result.size())
      result[index] = m.operand(lane, 1)[0];
    return;
  case Op::cmat_scale:
    return apply(m, lane, m.operand_type(1).is_float() ? Op::fmul : Op::imul, {});
  default:
    return apply(m, lane, m.attrs().get(attr::operation),
                 {m.attrs().bits & ~attr::operation.mask()});
  }
}

} // namespace weft::eval
