// The handlers for accesses to memory.
#include "spirv/read/memory.h"

#include <weft/pointers.h>

namespace weft::spirv {

Attrs MemoryReader::parse_memory_operands(uint32_t &index) {
  const uint32_t mask = inst_.operands[index++];
  if (mask >= spv::MemoryAccessNonPrivatePointerMask << 1)
    unsupported("memory operands ", mask, " are not all supported");
  Set<Access> access;
  Attrs attrs;
  if ((mask & spv::MemoryAccessVolatileMask) != 0)
    access |= Access::volatile_;
  if ((mask & spv::MemoryAccessNontemporalMask) != 0)
    access |= Access::nontemporal;
  if ((mask & spv::MemoryAccessNonPrivatePointerMask) != 0)
    access |= Access::non_private;
  if ((mask & spv::MemoryAccessAlignedMask) != 0) {
    const uint32_t bytes = inst_.word(index++);
    attrs.set(attr::align, bytes == 0 ? 0 : static_cast<uint32_t>(std::countr_zero(bytes)) + 1);
  }
  if ((mask & spv::MemoryAccessMakePointerAvailableMask) != 0)
    attrs.set(attr::scope, ids_.scope(inst_.word(index++)));
  if ((mask & spv::MemoryAccessMakePointerVisibleMask) != 0)
    attrs.set(attr::scope, ids_.scope(inst_.word(index++)));
  return attrs | attr::access(access);
}

// A descriptor is never a value in the IR: its id stands for the pointer that it was loaded from.
void MemoryReader::load_descriptor(Value source, Type type) {
  if (type.is(Kind::ray_query) || type.is(Kind::hit_object)) { // nothing can use such a value
    values_.define(IdKind::ignored);
    return;
  }
  const Type wanted = value_type(shader_, type);
  const Type held = shader_.pointee(shader_.type(source));
  if (held != type && held.is(Kind::array) && held == stored_type(shader_, type))
    return values_.define_value(builder_.load(source)); // a local's array of descriptors
  if (held == wanted)
    source = builder_.load(source);
  if (shader_.type(source) != wanted)
    refuse_type(shader_, "the pointer", shader_.type(source), wanted);
  if (inst_.result->non_uniform)
    annotations_.mark_non_uniform(source);
  values_.define(IdKind::descriptor, source.id);
}

void MemoryReader::read_load() {
  const Type type = values_.result_type();
  const Value source = values_.pointer(inst_.operands[0], type);
  if (!type.is_plain() && !shader_.is_value_type(type))
    return load_descriptor(source, type);
  if (inst_.result->non_uniform) [[unlikely]]
    annotations_.mark_non_uniform(source);
  uint32_t next = 1;
  if (const Type stored = shader_.pointee(shader_.type(source)); stored != type) [[unlikely]]
    return values_.define_value(values_.coerce(
        emitter_.emit(Op::load, stored, {source}, memory_operands(next)), type, "the pointee"));
  values_.define_value(emitter_.emit_unchecked(Op::load, type, {source}, memory_operands(next)));
}

void MemoryReader::store(Value target, Value v, Attrs attrs) {
  const Type type = shader_.type(target);
  if (is_read_only(type.storage())) [[unlikely]]
    malformed("it stores to ", name_of(type.storage()), " storage, which is read-only");
  builder_.store(target, values_.coerce(v, shader_.pointee(type), "the value"), attrs);
}

void MemoryReader::read_store() {
  const Value v = values_.stored_value(inst_.operands[1]);
  const Value target = values_.pointer(inst_.operands[0], shader_.type(v));
  uint32_t next = 2;
  store(target, v, memory_operands(next));
}

// A local's initializer becomes a store where the local is declared.
void MemoryReader::read_variable() {
  const Value local = variables_.declare(values_.regions().function_region());
  const uint32_t initializer = inst_.opcode == spv::OpVariable ? 1 : 2;
  if (local && initializer < inst_.operand_count) {
    allow_stores(shader_.variable(local));
    store(local, values_.operand(initializer));
  }
}

// The attributes of a copy's store and load. With two sets of memory operands, the first is the
// target's. A single set is for both, except that only the target makes a pointer available, and
// only the source makes one visible.
std::pair<Attrs, Attrs> MemoryReader::copy_operands(uint32_t index) {
  const uint32_t mask = index < inst_.operand_count ? inst_.operands[index] : 0;
  Attrs target = memory_operands(index);
  if (index < inst_.operand_count)
    return {target, memory_operands(index)};
  Attrs source = target;
  if ((mask & spv::MemoryAccessMakePointerAvailableMask) == 0)
    target.set(attr::scope, Scope::none);
  else if ((mask & spv::MemoryAccessMakePointerVisibleMask) == 0)
    source.set(attr::scope, Scope::none);
  else
    target.set(attr::scope, ids_.scope(inst_.word(index - 2)));
  return {target, source};
}

const Id &MemoryReader::declared_pointer(uint32_t id) {
  const IdKind kind = ids_[id].kind;
  if (kind != IdKind::value && kind != IdKind::deref && kind != IdKind::unused_variable &&
      kind != IdKind::wrapped_variable)
    ids_.refuse(id, "a pointer");
  return ids_.declared_type(id);
}

void MemoryReader::read_copy() {
  const auto [target_attrs, source_attrs] = copy_operands(2);
  const bool target_typed =
      ids_.defining_opcode(declared_pointer(inst_.word(0))) == spv::OpTypePointer;
  const Type type =
      shader_.pointee(shader_.type(values_.pointer(inst_.word(target_typed ? 0 : 1))));
  const Value source = values_.pointer(inst_.word(1), type);
  const Type stored = shader_.pointee(shader_.type(source));
  // A local holds pointers to descriptors, and not the descriptors.
  const bool is_descriptors = shader_.type(source).storage() == Storage::descriptor &&
                              stored != type && stored_type(shader_, stored) == type;
  const Value v = is_descriptors ? values_.expand_descriptor_array(source)
                                 : emitter_.emit(Op::load, stored, {source}, source_attrs);
  store(values_.pointer(inst_.word(0), type), v, target_attrs);
}

// Emits a loop that copies in the largest unit that is known to divide the size.
void MemoryReader::read_sized_copy() {
  auto [target_attrs, source_attrs] = copy_operands(3);
  const Value size = values_.operand(2);
  const Type count_type = shader_.type(size);
  if (!count_type.is_integer() || !count_type.is_scalar())
    ids_.refuse(inst_.word(2), "an integer");
  values_.regions().check_nesting(2);
  const auto shift =
      static_cast<uint32_t>(std::countr_zero(shader_.constant_bits(size).value_or(1) | 4));
  const Type units = shader_.array_of(Type::scalar(Kind::uint, 8U << shift), 0, 1U << shift);
  const auto as_units = [&](uint32_t id, Attrs &attrs) {
    if (attrs.get(attr::align) > shift + 1)
      attrs.set(attr::align, shift + 1);
    const Value typed = values_.pointer(id, units);
    return emitter_.cast_pointer(typed, units, shader_.type(typed).storage());
  };
  const Value target = as_units(inst_.word(0), target_attrs);
  const Value source = as_units(inst_.word(1), source_attrs);
  const Value count = builder_.alu(Op::ushr, {size, builder_.u32(shift)});

  const Value loop = builder_.begin_loop({shader_.zero(count_type)});
  const Value index = builder_.param(count_type);
  const Value done = builder_.begin_if(builder_.alu(Op::ule, {count, index}));
  builder_.exit(loop);
  builder_.begin_else(done);
  builder_.exit(done);
  builder_.end(done);
  const Value unit = builder_.load(builder_.element(source, index), source_attrs);
  emitter_.emit(Op::store, types::none, {builder_.element(target, index), unit}, target_attrs);
  builder_.jump(Op::continue_, loop);
  builder_.begin_continuing(loop);
  builder_.jump(Op::repeat, loop,
                {builder_.alu(Op::iadd, {index, builder_.integer(count_type, 1)})});
  builder_.end(loop);
}

// The operands after the size are cache hints, and are dropped.
void MemoryReader::read_prefetch() {
  emitter_.emit(Op::prefetch, types::none, {values_.pointer(inst_.word(0)), values_.operand(1)});
}

void MemoryReader::read_cooperative_matrix_access() {
  const bool stores = !inst_.info->has_result();
  uint32_t next = 1;
  const Value matrix = stores ? values_.operand(next++) : Value{};
  const Type type = stores ? shader_.type(matrix) : values_.result_type();
  if (!type.is(Kind::cooperative_matrix))
    malformed("it takes a cooperative matrix");
  // NVIDIA's form has the stride first, and a boolean for the layout.
  const bool is_nv = shader_.info(type).use == MatrixUse::any;
  const uint32_t layout =
      is_nv ? uint32_t{ids_.boolean(inst_.word(next + 1))} : ids_.constant32(inst_.word(next));
  if (layout > spv::CooperativeMatrixLayoutColumnMajorKHR)
    unsupported("cooperative matrix layout ", layout, " is not supported");
  const Value stride = values_.operand(is_nv ? next : next + 1);
  next += 2;
  const Attrs attrs = memory_operands(next) | attr::column_major(layout != 0);
  // The stride counts pointees, which are bytes for an untyped pointer.
  const Value memory = values_.pointer(inst_.word(0), types::u8);
  if (stores)
    emitter_.emit(Op::cmat_store, types::none, {memory, matrix, stride}, attrs);
  else
    values_.define_value(emitter_.emit(Op::cmat_load, type, {memory, stride}, attrs));
}

} // namespace weft::spirv
