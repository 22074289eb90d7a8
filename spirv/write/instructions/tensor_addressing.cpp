// Writes the loads and stores of cooperative matrices in tensors. The layout and the view are built
// from their numbers, leaving out each step that would only set a default.
#include "spirv/write/instructions/families.h"

#include <weft/tensor_addressing.h>

namespace weft::spirv::write {

namespace {

class AddressingWriter {
public:
  AddressingWriter(const Shader &shader, Module &module, Types &types, Code &code, Values &values)
      : shader_(shader), module_(module), types_(types), code_(code), values_(values) {}

  Id layout(Operands numbers, Attrs attrs) {
    const TensorLayoutFields at{attrs.get(attr::rank)};
    const auto field = [&](uint32_t first) { return numbers.from(first).first(at.rank); };
    create(spv::OpCreateTensorLayoutNV, spv::OpTypeTensorLayoutNV,
           {types_.u32(at.rank), types_.u32(word(attrs.get(attr::clamp)))});
    if (!are_all(field(at.block_sizes), 1))
      change(spv::OpTensorLayoutSetBlockSizeNV, values_.ids(field(at.block_sizes)));
    change(spv::OpTensorLayoutSetDimensionNV, values_.ids(field(at.dimensions)));
    change(spv::OpTensorLayoutSetStrideNV, values_.ids(field(at.strides)));

    Vec<Id> slice(shader_.context());
    bool is_whole = are_all(field(at.offsets), 0);
    for (uint32_t i = 0; i < at.rank; ++i) {
      slice.append(
          WordList{values_.id(numbers[at.offsets + i]), values_.id(numbers[at.spans + i])});
      is_whole &= numbers[at.spans + i] == numbers[at.dimensions + i];
    }
    if (!is_whole)
      change(spv::OpTensorLayoutSliceNV, slice);
    if (shader_.constant_bits(numbers[at.clamp_value]) != 0)
      change(spv::OpTensorLayoutSetClampValueNV, {values_.id(numbers[at.clamp_value])});
    return object_;
  }

  Id view(Operands numbers, Attrs attrs) {
    const TensorViewFields at{attrs.get(attr::view_rank)};
    const auto field = [&](uint32_t first) { return numbers.from(first).first(at.rank); };
    const bool has_dimensions = attrs.get(attr::view_has_dimensions);
    Vec<Id> type(shader_.context());
    type.append(WordList{types_.u32(at.rank), types_.scalar(types::boolean, word(has_dimensions))});
    for (const Value axis : field(at.permutation))
      type.push_back(values_.as_unsigned(axis));
    create(spv::OpCreateTensorViewNV, spv::OpTypeTensorViewNV, type);
    if (has_dimensions) {
      change(spv::OpTensorViewSetDimensionNV, values_.ids(field(at.dimensions)));
      change(spv::OpTensorViewSetStrideNV, values_.ids(field(at.strides)));
    }
    const Operands clip = numbers.from(at.clip).first(4);
    bool is_clipped = false;
    for (uint32_t i = 0; i < clip.size(); ++i)
      is_clipped |= shader_.constant_bits(clip[i]) != (i % 2 == 0 ? 0 : UINT32_MAX);
    if (is_clipped)
      change(spv::OpTensorViewSetClipNV, values_.ids(clip));
    return object_;
  }

private:
  bool are_all(Operands numbers, uint64_t wanted) const {
    for (const Value number : numbers) {
      if (shader_.constant_bits(number) != wanted)
        return false;
    }
    return true;
  }

  void create(spv::Op opcode, spv::Op type_opcode, WordList type_operands) {
    type_ = module_.intern(type_opcode, 0, type_operands).id;
    object_ = code_.emit(opcode, type_, {});
  }

  void change(spv::Op opcode, WordList numbers) {
    Vec<Id> list(shader_.context(), 1, object_);
    list.append(numbers);
    object_ = code_.emit(opcode, type_, list);
  }

  const Shader &shader_;
  Module &module_;
  Types &types_;
  Code &code_;
  Values &values_;
  Id type_ = 0; // of the layout or the view that is being built
  Id object_ = 0;
};

} // namespace

bool write_tensor_addressing(const Shader &shader, Requirements &requirements, Module &module,
                             Types &types, Code &code, Values &values, Pointers &pointers,
                             Memory &memory, Value v) {
  const Op op = shader.op(v);
  if (op != Op::cmat_load_tensor && op != Op::cmat_store_tensor && op != Op::cmat_begin_decode)
    return false;
  const Operands operands = shader.operands(v);
  const Operands numbers = operands.from(first_layout_operand(op));
  const Attrs attrs = shader.attrs(v);
  AddressingWriter writer(shader, module, types, code, values);

  Vec<Id> list(shader.context());
  list.append(WordList{pointers.accessed_pointer(v), values.id(operands[1]),
                       writer.layout(numbers, attrs)});
  MaskedOperands addressing;
  if (attrs.get(attr::view_rank) != 0)
    addressing.add(
        spv::TensorAddressingOperandsTensorViewMask,
        {writer.view(numbers.from(TensorLayoutFields{attrs.get(attr::rank)}.count), attrs)});
  if (op == Op::cmat_begin_decode) { // outline_element_loops() has added the function
    requirements.require(spv::CapabilityCooperativeMatrixBlockLoadsNV);
    addressing.add(spv::TensorAddressingOperandsDecodeFuncMask,
                   {values.id(operands[operands.size() - 1])});
  }
  const bool stores = op == Op::cmat_store_tensor;
  memory.memory_operands(v, operands[0], stores).append_even_if_empty(list);
  addressing.append_even_if_empty(list);
  values.define(
      v, stores ? spv::OpCooperativeMatrixStoreTensorNV : spv::OpCooperativeMatrixLoadTensorNV,
      list);
  return true;
}

} // namespace weft::spirv::write
