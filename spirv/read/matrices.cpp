// Expands matrix arithmetic into operations on columns.
#include "spirv/read/reader.h"

namespace weft::spirv {

class MatrixMath {
public:
  struct Matrix {
    Value columns[4];
    uint32_t count;
    Type column;
  };

  explicit MatrixMath(Reader &reader) : reader_(reader), builder_(reader.builder_) {}

  Matrix take_apart(Value v) {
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
    return build(reader_.result_type(), count, part);
  }

  Value scale(Value vector, Value scalar) { return op(Op::fscale, vector, scalar); }

  Value times_vector(const Matrix &matrix, Value vector) {
    if (type_of(vector) != matrix.column.vector(matrix.count))
      malformed("the right operand needs a component for each column of the left");
    Value sum;
    for (uint32_t i = 0; i < matrix.count; ++i) {
      const Value term = reader_.emit_unchecked(Op::fscale, matrix.column,
                                                {matrix.columns[i], builder_.extract(vector, i)});
      sum = sum ? reader_.emit_unchecked(Op::fadd, matrix.column, {sum, term}) : term;
    }
    return sum;
  }

  Value dot(Value a, Value b) { return reader_.emit(Op::fdot, type_of(a).component(), {a, b}); }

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
    const Value negated = reader_.emit(Op::fneg, type_of(whole), {factor});
    return result(matrix.count, [&](uint32_t column) {
      return build(matrix.column, matrix.count, [&](uint32_t row) {
        const Value cofactor = minor(all_ & ~(1U << row), all_ & ~(1U << column));
        return op(Op::fmul, cofactor, (row + column) % 2 == 0 ? factor : negated);
      });
    });
  }

private:
  Type type_of(Value v) const { return reader_.shader_.type(v); }
  Value op(Op op, Value a, Value b) { return reader_.emit(op, type_of(a), {a, b}); }

  template <class Part> Value build(Type type, uint32_t count, Part part) {
    Value parts[4];
    for (uint32_t i = 0; i < count; ++i)
      parts[i] = part(i);
    return reader_.emit(Op::construct, type, std::span(parts, count));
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

  Reader &reader_;
  Builder &builder_;
  Vec<Value> minors_{reader_.context_};
  uint32_t all_ = 0;
};

void Reader::read_matrix_op() {
  if (result_type().is(Kind::cooperative_matrix) && opcode_ == spv::OpMatrixTimesScalar)
    return define_value(emit(Op::cmat_scale, result_type(), gather(0)));
  MatrixMath math(*this);
  const Value left = operand(0);
  const Value right = opcode_ == spv::OpTranspose ? Value{} : operand(1);
  if (opcode_ == spv::OpOuterProduct) {
    const uint32_t count = result_type().is(Kind::matrix) ? result_type().columns() : 0;
    return define_value(
        math.result(count, [&](uint32_t i) { return math.scale(left, extract(right, i)); }));
  }
  const MatrixMath::Matrix matrix =
      math.take_apart(opcode_ == spv::OpVectorTimesMatrix ? right : left);
  switch (opcode_) {
  case spv::OpMatrixTimesScalar:
    return define_value(math.result(
        matrix.count, [&](uint32_t i) { return math.scale(matrix.columns[i], right); }));
  case spv::OpMatrixTimesVector:
    return define_declared(math.times_vector(matrix, right));
  case spv::OpVectorTimesMatrix:
    return define_value(
        math.result(matrix.count, [&](uint32_t i) { return math.dot(matrix.columns[i], left); }));
  case spv::OpTranspose:
    return define_value(
        math.result(matrix.column.components(), [&](uint32_t i) { return math.row(matrix, i); }));
  default:
    const MatrixMath::Matrix factor = math.take_apart(right);
    define_value(math.result(
        factor.count, [&](uint32_t i) { return math.times_vector(matrix, factor.columns[i]); }));
  }
}

void Reader::read_glsl_matrix(uint32_t number) {
  MatrixMath math(*this);
  const MatrixMath::Matrix matrix = math.take_apart(operand(2));
  define_declared(number == GLSLstd450Determinant ? math.determinant(matrix)
                                                  : math.inverse(matrix));
}

} // namespace weft::spirv
