// The handlers for matrix arithmetic, and its expansion into operations on columns.
#include "spirv/read/matrices.h"

namespace weft::spirv {

namespace {

class MatrixMath {
public:
  struct Matrix {
    Value columns[4];
    uint32_t count;
    Type column;
  };

  MatrixMath(Emitter &emitter, ValueTable &values)
      : emitter_(emitter), builder_(emitter.builder()), values_(values),
        minors_(builder_.shader().context()) {}

  Matrix split_columns(Value v) {
    const Type type = type_of(v);
    if (!type.is(Kind::matrix))
      malformed("an operand is not a matrix");
    Matrix matrix{{}, type.columns(), type.column()};
    for (uint32_t i = 0; i < matrix.count; ++i)
      matrix.columns[i] = builder_.extract(v, i);
    return matrix;
  }

  // A matrix or a vector of the instruction's result type, from `part(index)`.
  template <class Part> Value result(uint32_t count, Part part) {
    return build(values_.result_type(), count, part);
  }

  Value scale(Value vector, Value scalar) { return op(Op::fscale, vector, scalar); }

  Value times_vector(const Matrix &matrix, Value vector) {
    if (type_of(vector) != matrix.column.vector(matrix.count))
      malformed("the right operand needs a component for each column of the left");
    Value sum;
    for (uint32_t i = 0; i < matrix.count; ++i) {
      const Value term = emitter_.emit_unchecked(Op::fscale, matrix.column,
                                                 {matrix.columns[i], builder_.extract(vector, i)});
      sum = sum ? emitter_.emit_unchecked(Op::fadd, matrix.column, {sum, term}) : term;
    }
    return sum;
  }

  Value dot(Value a, Value b) { return emitter_.emit(Op::fdot, type_of(a).component(), {a, b}); }

  Value row(const Matrix &matrix, uint32_t index) {
    return build(matrix.column.vector(matrix.count), matrix.count,
                 [&](uint32_t i) { return builder_.extract(matrix.columns[i], index); });
  }

  Value determinant(const Matrix &matrix) {
    load_square(matrix);
    return minor(all_, all_);
  }

  // The transposed cofactors over the determinant.
  Value inverse(const Matrix &matrix) {
    const Value whole = determinant(matrix);
    const Value factor = op(Op::fdiv, builder_.real(type_of(whole), 1), whole);
    const Value negated = emitter_.emit(Op::fneg, type_of(whole), {factor});
    return result(matrix.count, [&](uint32_t column) {
      return build(matrix.column, matrix.count, [&](uint32_t row) {
        const Value cofactor = minor(all_ & ~(1U << row), all_ & ~(1U << column));
        return op(Op::fmul, cofactor, (row + column) % 2 == 0 ? factor : negated);
      });
    });
  }

private:
  Type type_of(Value v) const { return builder_.shader().type(v); }
  Value op(Op op, Value a, Value b) { return emitter_.emit(op, type_of(a), {a, b}); }

  template <class Part> Value build(Type type, uint32_t count, Part part) {
    Value parts[4];
    for (uint32_t i = 0; i < count; ++i)
      parts[i] = part(i);
    return emitter_.emit(Op::construct, type, std::span(parts, count));
  }

  void load_square(const Matrix &matrix) {
    if (matrix.column.components() != matrix.count)
      malformed("the matrix is not square");
    all_ = (1U << matrix.count) - 1;
    minors_.resize_zeroed(256);
    for (uint32_t column = 0; column < matrix.count; ++column) {
      for (uint32_t row = 0; row < matrix.count; ++row)
        minors_[16U << column | 1U << row] = builder_.extract(matrix.columns[column], row);
    }
  }

  // The determinant of the columns and rows in these masks, expanded along its first column.
  Value minor(uint32_t columns, uint32_t rows) {
    Value &known = minors_[columns << 4 | rows];
    if (known)
      return known;
    const uint32_t column = columns & -columns;
    bool subtract = false;
    for (uint32_t left = rows; left != 0; left &= left - 1, subtract = !subtract) {
      const uint32_t row = left & -left;
      const Value term =
          op(Op::fmul, minors_[column << 4 | row], minor(columns ^ column, rows ^ row));
      known = known ? op(subtract ? Op::fsub : Op::fadd, known, term) : term;
    }
    return known;
  }

  Emitter &emitter_;
  Builder &builder_;
  ValueTable &values_;
  Vec<Value> minors_; // by the mask of columns times 16, plus the mask of rows
  uint32_t all_ = 0;  // the mask of all columns, or all rows
};

} // namespace

void MatrixReader::read_matrix_op() {
  if (values_.result_type().is(Kind::cooperative_matrix) &&
      inst_.opcode == spv::OpMatrixTimesScalar)
    return values_.define_value(
        emitter_.emit(Op::cmat_scale, values_.result_type(), values_.gather(inst_.words_from(0))));
  MatrixMath math(emitter_, values_);
  const Value left = values_.operand(0);
  const Value right = inst_.opcode == spv::OpTranspose ? Value{} : values_.operand(1);
  if (inst_.opcode == spv::OpOuterProduct) {
    const uint32_t count =
        values_.result_type().is(Kind::matrix) ? values_.result_type().columns() : 0;
    return values_.define_value(math.result(
        count, [&](uint32_t i) { return math.scale(left, composites_.extract(right, i)); }));
  }
  const MatrixMath::Matrix matrix =
      math.split_columns(inst_.opcode == spv::OpVectorTimesMatrix ? right : left);
  switch (inst_.opcode) {
  case spv::OpMatrixTimesScalar:
    return values_.define_value(math.result(
        matrix.count, [&](uint32_t i) { return math.scale(matrix.columns[i], right); }));
  case spv::OpMatrixTimesVector:
    return values_.define_declared(math.times_vector(matrix, right));
  case spv::OpVectorTimesMatrix:
    return values_.define_value(
        math.result(matrix.count, [&](uint32_t i) { return math.dot(matrix.columns[i], left); }));
  case spv::OpTranspose:
    return values_.define_value(
        math.result(matrix.column.components(), [&](uint32_t i) { return math.row(matrix, i); }));
  default:
    const MatrixMath::Matrix factor = math.split_columns(right);
    values_.define_value(math.result(
        factor.count, [&](uint32_t i) { return math.times_vector(matrix, factor.columns[i]); }));
  }
}

void MatrixReader::define_determinant(Value matrix) {
  MatrixMath math(emitter_, values_);
  values_.define_declared(math.determinant(math.split_columns(matrix)));
}

void MatrixReader::define_inverse(Value matrix) {
  MatrixMath math(emitter_, values_);
  values_.define_declared(math.inverse(math.split_columns(matrix)));
}

void MatrixReader::read_cooperative_multiply_add() {
  const Value operands[] = {values_.operand(0), values_.operand(1), values_.operand(2)};
  uint32_t mask = inst_.operand_count > 3 ? inst_.word(3) : 0;
  // In NVIDIA's form the types say which are signed, in the order of MatrixSign.
  for (uint32_t i = 0; inst_.opcode == spv::OpCooperativeMatrixMulAddNV && i < 4; ++i) {
    const Type type = i < 3 ? shader_.type(operands[i]) : values_.result_type();
    if (type.is(Kind::cooperative_matrix) && shader_.info(type).element.is(Kind::sint))
      mask |= 1U << i;
  }
  const uint32_t saturating = spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask;
  if (mask >= saturating << 1)
    unsupported("cooperative matrix operands ", mask, " are not all supported");
  values_.define_value(
      emitter_.emit(Op::cmat_multiply_add, values_.result_type(), operands,
                    attr::signs(Set<MatrixSign>(mask)) | attr::saturate((mask & saturating) != 0)));
}

void MatrixReader::read_cooperative_length() {
  values_.define_value(
      emitter_.emit(Op::cmat_length, values_.result_type(),
                    {shader_.undef(value_type(shader_, ids_.type(inst_.word(0))))}));
}

} // namespace weft::spirv
