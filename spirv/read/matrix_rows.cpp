// The handlers for the rows of cooperative matrices. Each works on an array's elements one by one.
#include "spirv/read/matrix_rows.h"

#include "spirv/read/types.h"

namespace weft::spirv {

TypeInfo MatrixRowReader::array_of_numbers(Type type) {
  const Type element = type.is(Kind::array) ? shader_.info(type).element : Type{};
  if (!element.is_scalar() || element.is_bool() || element.width() > 32 ||
      checked_child_count(shader_, type) == 0)
    malformed("it takes and gives arrays of numbers, of at most 32 bits each");
  return shader_.info(type);
}

Vec<Value> MatrixRowReader::elements_of(Value array) {
  Vec<Value> elements(shader_.context());
  for (const uint32_t count = array_of_numbers(shader_.type(array)).length;
       elements.size() < count;)
    elements.push_back(builder_.extract(array, elements.size()));
  return elements;
}

void MatrixRowReader::read_matrix_from_rows() {
  values_.define_value(
      emitter_.emit(Op::cmat_from_rows, values_.result_type(), elements_of(values_.operand(0))));
}

void MatrixRowReader::read_row() {
  const Type type = values_.result_type();
  const TypeInfo row = array_of_numbers(type);
  const Value matrix = values_.operand(0);
  Vec<Value> elements(shader_.context());
  for (uint32_t i = 0; i < row.length; ++i)
    elements.push_back(emitter_.emit(Op::cmat_row_element, row.element, {matrix}, attr::index(i)));
  values_.define_value(emitter_.emit(Op::construct, type, elements));
}

// It goes one word at a time, or one element where the widths are equal.
void MatrixRowReader::read_bitcast() {
  const Type type = values_.result_type();
  const TypeInfo to = array_of_numbers(type);
  const Vec<Value> from = elements_of(values_.operand(0));
  const uint32_t width = shader_.type(from[0]).width();
  if (uint64_t{width} * from.size() != uint64_t{to.element.width()} * to.length)
    malformed("the two arrays differ in size");
  const uint32_t step = std::max(width, to.element.width());
  const Type piece = to.element.vector(step / to.element.width());
  Vec<Value> elements(shader_.context());
  for (uint32_t i = 0; i < from.size(); i += step / width) {
    const Value bits = builder_.bitcast(builder_.vector(std::span(&from[i], step / width)), piece);
    for (uint32_t part = 0; part < piece.components(); ++part)
      elements.push_back(piece.is_scalar() ? bits : builder_.extract(bits, part));
  }
  values_.define_value(emitter_.emit(Op::construct, type, elements));
}

// The start need not be a constant, so the array goes through a local.
void MatrixRowReader::read_slice() {
  const Type type = values_.result_type();
  const uint32_t count = array_of_numbers(type).length;
  const Value array = values_.operand(0);
  const Value start = values_.coerce(values_.operand(1), types::i32, "the start");
  array_of_numbers(shader_.type(array));
  const Value local = shader_.add_variable(shader_.type(array), Storage::function);
  builder_.store(local, array);
  Vec<Value> elements(shader_.context());
  for (uint32_t i = 0; i < count; ++i) {
    const Value index = builder_.alu(Op::iadd, {start, builder_.integer(types::i32, i)});
    elements.push_back(builder_.load(builder_.element(local, index)));
  }
  values_.define_value(emitter_.emit(Op::construct, type, elements));
}

} // namespace weft::spirv
