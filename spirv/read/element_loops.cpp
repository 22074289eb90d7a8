// Builds the loops over the elements of a cooperative matrix.
#include "spirv/read/element_loops.h"

#include "spirv/read/types.h"

namespace weft::spirv {

// `make_arguments(arguments)` adds the call's arguments, inside the loop.
template <class MakeArguments>
void ElementLoopReader::emit_loop(uint32_t function_id, MakeArguments make_arguments) {
  values_.regions().check_nesting(2);
  const Value function = functions_.function(function_id);
  const Type matrix = values_.result_type();
  const Value loop = builder_.begin_loop();
  const Value more = builder_.begin_if(builder_.emit(Op::cmat_proceed, types::boolean));
  builder_.exit(more);
  builder_.begin_else(more);
  builder_.exit(loop);
  builder_.end(more);

  Vec<Value> operands(shader_.context(), 1, function);
  make_arguments(operands);
  const Value call = builder_.emit(Op::call, shader_.type(function), operands);
  check_arguments(shader_, shader_.arguments(call), function);
  builder_.emit(Op::cmat_yield, types::none,
                {values_.coerce(call, shader_.info(matrix).element, "the function's result")});

  builder_.jump(Op::continue_, loop);
  builder_.begin_continuing(loop);
  builder_.jump(Op::repeat, loop);
  builder_.end(loop);
  values_.define_value(builder_.emit(Op::cmat_result, matrix));
}

Value ElementLoopReader::argument(uint32_t index, Type type) {
  return emitter_.check(builder_.emit(Op::cmat_argument, type, {}, attr::index(index)));
}

// The type of one of the function's parameters, or void.
Type ElementLoopReader::parameter_type(uint32_t function_id, uint32_t index) const {
  for (const Value param : shader_.params(functions_.function(function_id))) {
    if (index-- == 0)
      return shader_.type(param);
  }
  return {};
}

void ElementLoopReader::read_map() {
  const Type type = values_.result_type();
  Vec<Value> given(shader_.context(), 1, values_.value_as(inst_.word(0), type));
  given.append(values_.gather(inst_.words_from(2)));
  Vec<Value> matrices(shader_.context());
  for (const Value operand : given) {
    if (shader_.type(operand).is(Kind::cooperative_matrix))
      matrices.push_back(operand);
  }
  if (!type.is(Kind::cooperative_matrix))
    malformed("it takes a cooperative matrix");
  emitter_.emit(Op::cmat_begin_map, types::none, matrices);
  emit_loop(inst_.word(1), [&](Vec<Value> &arguments) {
    uint32_t next = 0;
    for (; next < 2; ++next)
      arguments.push_back(values_.coerce(argument(next, types::u32),
                                         parameter_type(inst_.word(1), next), "a row or a column"));
    for (const Value operand : given) {
      const bool is_matrix = shader_.type(operand) == type;
      arguments.push_back(is_matrix ? argument(next++, shader_.info(type).element) : operand);
    }
  });
}

void ElementLoopReader::read_reduce() {
  const Type type = value_type(shader_, values_.result_type());
  if (inst_.word(1) >> count_of<ReduceAlong> != 0)
    malformed("the kind of reduction is unknown");
  emitter_.emit(Op::cmat_begin_reduce, types::none, {values_.operand(0), shader_.undef(type)},
                attr::along(Set<ReduceAlong>(inst_.word(1))));
  emit_loop(inst_.word(2), [&](Vec<Value> &arguments) {
    for (const uint32_t index : {0, 1})
      arguments.push_back(argument(index, shader_.info(type).element));
  });
}

// The size of this pointer's pointee is the distance between blocks.
Value ElementLoopReader::block_pointer(uint32_t function_id) {
  const Id &function = ids_.expect(function_id, IdKind::function, "a function");
  const std::span<const uint32_t> signature = ids_.definition(
      ids_.expect(ids_.word_of(function, 4), IdKind::function_type, "a function type"));
  if (signature.size() < 4 || ids_.type(signature[3]) != types::address ||
      ids_.defining_opcode(ids_[signature[3]]) != spv::OpTypePointer)
    malformed("a decoding function first takes a physical pointer to its block");
  const Type block = ids_.type(ids_.word_of(ids_[signature[3]], 3));
  return shader_.undef(shader_.pointer_to(block, Storage::physical));
}

void ElementLoopReader::read_tensor_access() {
  const bool stores = inst_.opcode == spv::OpCooperativeMatrixStoreTensorNV;
  uint32_t next = 3;
  Attrs attrs = memory_.memory_operands(next);
  const uint32_t mask = inst_.word(next++);
  const bool has_view = (mask & spv::TensorAddressingOperandsTensorViewMask) != 0;
  const bool decodes = (mask & spv::TensorAddressingOperandsDecodeFuncMask) != 0;
  if (mask >= spv::TensorAddressingOperandsDecodeFuncMask << 1 || (decodes && stores))
    unsupported("tensor addressing operands ", mask, " are not all supported");
  const uint32_t function_id = decodes ? inst_.word(next + (has_view ? 1 : 0)) : 0;

  Vec<Value> operands(shader_.context(), 1, values_.pointer(inst_.word(0), types::u8));
  operands.push_back(stores ? values_.operand(1)
                            : values_.value_as(inst_.word(1), values_.result_type()));
  if (decodes)
    operands.push_back(block_pointer(function_id));
  attrs |= layouts_.append_layout(inst_.word(2), operands);
  if (has_view)
    attrs |= layouts_.append_view(inst_.word(next), operands);

  if (stores)
    return void(emitter_.emit(Op::cmat_store_tensor, types::none, operands, attrs));
  if (!decodes)
    return values_.define_value(
        emitter_.emit(Op::cmat_load_tensor, values_.result_type(), operands, attrs));
  emitter_.emit(Op::cmat_begin_decode, types::none, operands, attrs);
  emit_loop(function_id, [&](Vec<Value> &arguments) {
    uint32_t index = 0;
    arguments.push_back(argument(index++, types::address));
    for (const uint32_t parameter : {1, 2}) {
      const Type array = parameter_type(function_id, parameter);
      if (!array.is(Kind::array))
        malformed("a decoding function takes two arrays of coordinates");
      Vec<Value> coordinates(shader_.context());
      for (uint32_t axis = 0; axis < attrs.get(attr::rank); ++axis)
        coordinates.push_back(values_.coerce(argument(index++, types::u32),
                                             shader_.info(array).element, "a coordinate"));
      arguments.push_back(emitter_.emit(Op::construct, array, coordinates));
    }
  });
}

} // namespace weft::spirv
