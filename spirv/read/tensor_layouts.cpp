// Computes the numbers of tensor layouts and views, as SPV_NV_tensor_addressing defines each step.
#include "spirv/read/tensor_layouts.h"

#include <weft/tensor_addressing.h>

#include <algorithm>

namespace weft::spirv {

// `opcode` says whether the type must be a layout or a view.
uint32_t TensorLayoutReader::rank_of(const Id &type, uint32_t opcode) {
  if (ids_.defining_opcode(type) != opcode)
    malformed("it needs a tensor ", opcode == spv::OpTypeTensorLayoutNV ? "layout" : "view");
  return ids_.constant32(ids_.word_of(type, 2));
}

Vec<Value> TensorLayoutReader::numbers_of(uint32_t id, const Id &type) {
  const Value array = values_.value_as(id, {type.data});
  Vec<Value> numbers(shader_.context());
  for (uint32_t i = 0; i < shader_.child_count({type.data}); ++i)
    numbers.push_back(builder_.extract(array, i));
  return numbers;
}

// The instruction's operands after the layout or view, of which there must be `count`.
Vec<Value> TensorLayoutReader::given_numbers(uint32_t count) {
  if (inst_.operand_count != 1 + count)
    malformed("it needs ", count, " numbers");
  Vec<Value> numbers(shader_.context());
  for (const uint32_t id : inst_.words_from(1))
    numbers.push_back(values_.value_as(id, types::u32));
  return numbers;
}

void TensorLayoutReader::define_numbers(std::span<const Value> numbers) {
  values_.define_value(emitter_.emit(Op::construct, values_.result_type(), numbers));
}

void TensorLayoutReader::read_create() {
  const Type array = values_.result_type();
  const Id &type = ids_[inst_.result_type_id];
  const bool is_layout = inst_.opcode == spv::OpCreateTensorLayoutNV;
  const uint32_t rank =
      rank_of(type, is_layout ? spv::OpTypeTensorLayoutNV : spv::OpTypeTensorViewNV);
  Vec<Value> numbers(shader_.context(), shader_.child_count(array), builder_.u32(0));
  if (is_layout) {
    std::fill_n(&numbers[TensorLayoutFields{rank}.block_sizes], rank, builder_.u32(1));
  } else {
    const uint32_t clip = TensorViewFields{rank}.clip;
    numbers[clip + 1] = numbers[clip + 3] = builder_.u32(UINT32_MAX);
  }
  values_.define_value(shader_.composite(array, numbers));
}

void TensorLayoutReader::read_layout_change() {
  const Id &type = ids_.expect(inst_.result_type_id, IdKind::type, "a type");
  const TensorLayoutFields at{rank_of(type, spv::OpTypeTensorLayoutNV)};
  Vec<Value> layout = numbers_of(inst_.word(0), type);
  const Vec<Value> given =
      given_numbers(inst_.opcode == spv::OpTensorLayoutSliceNV           ? 2 * at.rank
                    : inst_.opcode == spv::OpTensorLayoutSetClampValueNV ? 1
                                                                         : at.rank);
  switch (inst_.opcode) {
  case spv::OpTensorLayoutSetBlockSizeNV:
    std::ranges::copy(given, &layout[at.block_sizes]);
    break;
  case spv::OpTensorLayoutSetStrideNV:
    std::ranges::copy(given, &layout[at.strides]);
    break;
  case spv::OpTensorLayoutSetClampValueNV:
    layout[at.clamp_value] = given[0];
    break;
  case spv::OpTensorLayoutSliceNV:
    for (uint32_t i = 0; i < at.rank; ++i) {
      layout[at.offsets + i] = builder_.alu(Op::iadd, {layout[at.offsets + i], given[2 * i]});
      layout[at.spans + i] = given[2 * i + 1];
    }
    break;
  default: // the dimensions also give a stride, which counts whole blocks
    std::ranges::copy(given, &layout[at.dimensions]);
    std::ranges::copy(given, &layout[at.spans]);
    std::fill_n(&layout[at.offsets], at.rank, builder_.u32(0));
    layout[at.strides + at.rank - 1] = builder_.u32(1);
    for (uint32_t i = at.rank - 1; i > 0; --i) {
      const Value block = layout[at.block_sizes + i];
      const Value spare = builder_.alu(Op::isub, {block, builder_.u32(1)});
      const Value blocks =
          builder_.alu(Op::udiv, {builder_.alu(Op::iadd, {given[i], spare}), block});
      layout[at.strides + i - 1] = builder_.alu(Op::imul, {layout[at.strides + i], blocks});
    }
  }
  define_numbers(layout);
}

void TensorLayoutReader::read_view_change() {
  const Id &type = ids_.expect(inst_.result_type_id, IdKind::type, "a type");
  const TensorViewFields at{rank_of(type, spv::OpTypeTensorViewNV)};
  Vec<Value> view = numbers_of(inst_.word(0), type);
  if (inst_.opcode == spv::OpTensorViewSetClipNV) {
    std::ranges::copy(given_numbers(4), &view[at.clip]);
  } else if (inst_.opcode == spv::OpTensorViewSetStrideNV) {
    std::ranges::copy(given_numbers(at.rank), &view[at.strides]);
  } else {
    std::ranges::copy(given_numbers(at.rank), &view[at.dimensions]);
    view[at.strides + at.rank - 1] = builder_.u32(1);
    for (uint32_t i = at.rank - 1; i > 0; --i)
      view[at.strides + i - 1] =
          builder_.alu(Op::imul, {view[at.strides + i], view[at.dimensions + i]});
  }
  define_numbers(view);
}

Attrs TensorLayoutReader::append_layout(uint32_t id, Vec<Value> &operands) {
  ids_.expect(id, IdKind::value, "a tensor layout");
  const Id &type = ids_.declared_type(id);
  const uint32_t rank = rank_of(type, spv::OpTypeTensorLayoutNV);
  operands.append(numbers_of(id, type));
  return attr::rank(rank) |
         attr::clamp(static_cast<TensorClamp>(ids_.constant32(ids_.word_of(type, 3))));
}

Attrs TensorLayoutReader::append_view(uint32_t id, Vec<Value> &operands) {
  ids_.expect(id, IdKind::value, "a tensor view");
  const Id &type = ids_.declared_type(id);
  const uint32_t rank = rank_of(type, spv::OpTypeTensorViewNV);
  operands.append(numbers_of(id, type));
  for (const uint32_t axis : ids_.definition(type).subspan(4))
    operands.push_back(builder_.u32(ids_.constant32(axis)));
  return attr::view_rank(rank) | attr::view_has_dimensions(ids_.boolean(ids_.word_of(type, 3)));
}

} // namespace weft::spirv
