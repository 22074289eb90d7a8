// The handlers that turn pointer instructions into derefs.
#include "spirv/read/pointers.h"

#include <weft/pointers.h>

namespace weft::spirv {

// Emits a deref for each of the operands from `first` on, and defines the result as the last.
void PointerReader::follow_indices(Value base, uint32_t first) {
  const Storage storage = shader_.type(base).storage();
  Type parent = shader_.pointee(shader_.type(base));
  bool non_uniform = inst_.result->non_uniform || modes_.has_descriptor_heaps();
  for (const uint32_t id : inst_.words_from(first)) {
    if (parent.is(Kind::struct_)) {
      const uint64_t index = ids_.constant(id);
      const std::span<const Member> members = shader_.members(parent);
      if (index >= members.size())
        malformed("the structure has no member ", index);
      parent = members[index].type;
      base = builder_.emit(Op::deref_member, shader_.pointer_to(parent, storage), {base},
                           attr::index(static_cast<uint32_t>(index)));
    } else if (parent.is_vector() || parent.is_aggregate() || parent.is(Kind::cooperative_matrix)) {
      const Value index = values_.value(id);
      if (!shader_.type(index).is_integer() || !shader_.type(index).is_scalar())
        ids_.refuse(id, "an integer");
      parent = shader_.child_type(parent, 0);
      base = builder_.emit(Op::deref_element, shader_.pointer_to(parent, storage), {base, index});
      non_uniform |= ids_[id].non_uniform;
    } else if (!types_.has_single_component_vectors() || !parent.is_scalar()) {
      malformed("it indexes into something that has no parts");
    }
  }
  if (non_uniform) [[unlikely]]
    annotations_.mark_non_uniform(base);

  // The result keeps the base's storage. The declared type cannot tell a uniform buffer from a
  // BufferBlock.
  const Type declared = values_.result_type();
  if (declared.is_pointer() && shader_.pointee(declared) == parent) [[likely]]
    return values_.define_value(base);
  // If the declared pointee is another aggregate, each load and store converts its value.
  if (declared.is_pointer() && shader_.pointee(declared).kind() == parent.kind() &&
      parent.is_in_table())
    return values_.define_value(base);
  if (declared != types::address && (!declared.is_pointer() || shader_.pointee(declared)))
    refuse_type(shader_, "the result", shader_.type(base), declared);
  if ((declared == types::address) != (storage == Storage::physical))
    malformed("the result must keep its base's storage class");
  values_.define(IdKind::deref, base.id);
}

void PointerReader::read_access_chain() { follow_indices(values_.pointer(inst_.operands[0]), 1); }

// The access chains that are untyped, or that step to another element first, or both.
void PointerReader::read_pointer_chain() {
  const bool typed = inst_.opcode < spv::OpUntypedAccessChainKHR;
  const bool steps = typed || inst_.opcode >= spv::OpUntypedPtrAccessChainKHR;
  uint32_t next = 0;
  const Type base_type = typed ? types::none : ids_.type(inst_.word(next++));
  const uint32_t base_id = inst_.word(next++);
  Value base = values_.pointer(base_id, base_type);
  if (!typed)
    base = emitter_.cast_pointer(base, base_type, shader_.type(base).storage());
  if (steps) {
    const Value element = values_.operand(next);
    if (shader_.constant_bits(element) != 0)
      base = emitter_.emit(Op::deref_step, shader_.type(base), {base, element},
                           attr::stride(decorations_.array_stride(ids_.declared_type(base_id))));
    if (ids_[inst_.word(next++)].non_uniform)
      annotations_.mark_non_uniform(base);
  }
  follow_indices(base, next);
}

void PointerReader::read_raw_chain() {
  const Id &declared = ids_.expect(inst_.result_type_id, IdKind::type, "a type");
  const uint32_t bounds = inst_.operand_count > 4 ? inst_.word(4) : 0;
  if (ids_.defining_opcode(declared) != spv::OpTypePointer || bounds >= count_of<RawBounds>)
    malformed("it gives a typed pointer, with at most one kind of robustness");
  const Attrs attrs =
      attr::stride(ids_.constant32(inst_.word(1))) | attr::bounds(static_cast<RawBounds>(bounds));
  const Value base = values_.pointer(inst_.word(0));
  const Type type =
      shader_.pointer_to(ids_.type(ids_.word_of(declared, 3)), shader_.type(base).storage());
  follow_indices(
      emitter_.emit(Op::deref_raw, type, {base, values_.operand(2), values_.operand(3)}, attrs),
      inst_.operand_count);
}

void PointerReader::read_array_length() {
  const uint32_t first = inst_.opcode == spv::OpArrayLength ? 0 : 1;
  const Value block =
      values_.pointer(inst_.word(first), first == 0 ? types::none : ids_.type(inst_.word(0)));
  const Type structure = shader_.pointee(shader_.type(block));
  if (!structure.is(Kind::struct_) || inst_.word(first + 1) >= shader_.child_count(structure))
    malformed("it must name a member of a structure");
  values_.define_value(emitter_.emit(Op::array_length, values_.result_type(),
                                     {builder_.member(block, inst_.word(first + 1))}));
}

void PointerReader::read_pointer_compare() {
  Value operands[] = {values_.operand(0), values_.operand(1)};
  if (shader_.type(operands[0]) == types::address && shader_.type(operands[1]) == types::address) {
    for (Value &address : operands)
      address = emitter_.cast_pointer(address, types::u32, Storage::physical);
  } else if (shader_.type(operands[0]) != shader_.type(operands[1])) { // one of them is untyped
    for (Value &typed : operands)
      typed = emitter_.cast_pointer(typed, types::none, shader_.type(typed).storage());
  }
  if (inst_.opcode == spv::OpPtrDiff) {
    // The difference of untyped pointers is in bytes, whatever stride their type has.
    const Id &declared = ids_.declared_type(inst_.word(0));
    const uint32_t stride = ids_.defining_opcode(declared) == spv::OpTypeUntypedPointerKHR
                                ? 1
                                : decorations_.array_stride(declared);
    return values_.define_value(emitter_.emit(Op::pointer_difference, values_.result_type(),
                                              operands, attr::stride(stride)));
  }
  const Value equal = emitter_.emit(Op::pointer_equal, values_.result_type(), operands);
  values_.define_value(
      inst_.opcode == spv::OpPtrEqual ? equal : emitter_.emit(Op::bnot, types::boolean, {equal}));
}

void PointerReader::read_address_convert() {
  const Value from = values_.operand(0);
  const bool to_pointer = inst_.opcode == spv::OpConvertUToPtr;
  const Type integer = to_pointer ? shader_.type(from) : values_.result_type();
  if (!integer.is_integer() || !integer.is_scalar() ||
      (to_pointer ? values_.result_type() : shader_.type(from)) != types::address)
    malformed("it converts between an integer and a physical pointer");
  if (integer.width() == 64)
    return values_.define_value(emitter_.emit(Op::bitcast, values_.result_type(), {from}));
  const Value wide = emitter_.emit(to_pointer ? Op::u2u : Op::bitcast, types::u64, {from});
  values_.define_value(
      emitter_.emit(to_pointer ? Op::bitcast : Op::u2u, values_.result_type(), {wide}));
}

void PointerReader::read_buffer_pointer() {
  const Type type = values_.result_type();
  const Type descriptor = Type::make(type.storage() == Storage::uniform ? Kind::uniform_descriptor
                                                                        : Kind::storage_descriptor);
  Name name;
  Decorations decorated;
  decorations_.for_each(*inst_.result, [&](const DecorationEntry &entry) {
    decorations_.apply(entry, name, decorated);
  });
  const Value buffer =
      emitter_.emit(Op::deref_buffer, type, {values_.pointer(inst_.word(0), descriptor)},
                    attr::access(access_of(decorated.qualifiers)));
  if (inst_.result->non_uniform)
    annotations_.mark_non_uniform(buffer);
  values_.define_value(buffer);
}

} // namespace weft::spirv
