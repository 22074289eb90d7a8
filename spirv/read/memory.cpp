// Reads pointers, loads, stores, atomics and barriers.
#include "spirv/read/reader.h"

#include <weft/pointers.h>

#include <algorithm>

namespace weft::spirv {

const Id &Reader::declared_type(uint32_t id) {
  return expect(word_of(ids_[id], 1), IdKind::type, "a defined type");
}

Value Reader::cast(Value pointer, Type pointee, Storage storage) {
  const Type wanted = shader_.pointer_to(pointee, storage);
  if (shader_.type(pointer) == wanted)
    return pointer;
  const Value v = builder_.emit(Op::deref_cast, wanted, {pointer});
  check_types(shader_, v);
  return v;
}

Value Reader::indirect_pointer(uint32_t id, Type pointee) {
  Id &entry = ids_[id];
  if (entry.kind == IdKind::global)
    make_variable(entry);
  if (entry.kind != IdKind::value && entry.kind != IdKind::deref) {
    value(id); // says what is wrong with most other kinds
    refuse_id(id, "a pointer");
  }
  const Value held = held_value(entry);
  const Type held_type = shader_.type(held);
  if (!held_type.is_pointer() && held_type != types::address)
    refuse_id(id, "a pointer");
  const Id &declared = declared_type(id);
  if (opcode_at(declared.at) == spv::OpTypePointer) {
    if (held_type != types::address)
      return held;
    pointee = type(word_of(declared, 3));
  }
  if (held_type == types::address)
    return cast(held, pointee, Storage::physical);
  return pointee ? cast(held, pointee, held_type.storage()) : held;
}

// Every index on the way to a descriptor may be the one that differs between lanes. Those behind a
// parameter, a select or a local are found once the whole shader has been read.
void Reader::mark_non_uniform(Value deref) {
  for (; shader_.is(deref, Trait::deref); deref = shader_.operand(deref, 0)) {
    // The depth of types bounds a run of members and elements, but not one of steps and casts.
    if (!selects_part(shader_.op(deref)) && std::exchange(marked_[deref.id], true))
      return;
    if (picks_descriptor_dynamically(shader_, deref))
      shader_.set(deref, attr::non_uniform, true);
  }
  if (!shader_.is(deref, Trait::global))
    annotations_.push_back({.pointer = deref, .non_uniform = true});
}

void Reader::follow_indices(Value base, uint32_t first) {
  const Storage storage = shader_.type(base).storage();
  Type parent = shader_.pointee(shader_.type(base));
  bool non_uniform = result_->non_uniform || has_heaps_;
  for (const uint32_t id : words_from(first)) {
    if (parent.is(Kind::struct_)) {
      const uint64_t index = constant(id);
      const std::span<const Member> members = shader_.members(parent);
      if (index >= members.size())
        malformed("the structure has no member ", index);
      parent = members[index].type;
      base = builder_.emit(Op::deref_member, shader_.pointer_to(parent, storage), {base},
                           attr::index(static_cast<uint32_t>(index)));
    } else if (parent.is_vector() || parent.is_aggregate() || parent.is(Kind::cooperative_matrix)) {
      const Value index = value(id);
      if (!shader_.type(index).is_integer() || !shader_.type(index).is_scalar())
        refuse_id(id, "an integer");
      parent = shader_.child_type(parent, 0);
      base = builder_.emit(Op::deref_element, shader_.pointer_to(parent, storage), {base, index});
      non_uniform |= ids_[id].non_uniform;
    } else if (!has_single_vectors_ || !parent.is_scalar()) {
      malformed("it indexes into something that has no parts");
    }
  }
  if (non_uniform) [[unlikely]]
    mark_non_uniform(base);

  // The storage is the base's, which alone tells a uniform buffer from a BufferBlock.
  const Type declared = result_type();
  if (declared.is_pointer() && shader_.pointee(declared) == parent) [[likely]]
    return define_value(base);
  // Where the declared pointee is off, loads and stores mend what retype() can.
  if (declared.is_pointer() && shader_.pointee(declared).kind() == parent.kind() &&
      parent.is_in_table())
    return define_value(base);
  if (declared != types::address && (!declared.is_pointer() || shader_.pointee(declared)))
    refuse_type("the result", shader_.type(base), declared);
  if ((declared == types::address) != (storage == Storage::physical))
    malformed("the result must keep its base's storage class");
  define(IdKind::deref, base.id);
}

void Reader::read_access_chain() { follow_indices(pointer(operands_[0]), 1); }

void Reader::read_pointer_chain() {
  const bool typed = opcode_ < spv::OpUntypedAccessChainKHR;
  const bool steps = typed || opcode_ >= spv::OpUntypedPtrAccessChainKHR;
  uint32_t next = 0;
  const Type base_type = typed ? types::none : type(word(next++));
  const uint32_t base_id = word(next++);
  Value base = pointer(base_id, base_type);
  if (!typed)
    base = cast(base, base_type, shader_.type(base).storage());
  if (steps) {
    const Value element = operand(next);
    if (shader_.constant_bits(element) != 0)
      base = emit(Op::deref_step, shader_.type(base), {base, element},
                  attr::stride(array_stride(declared_type(base_id))));
    if (ids_[word(next++)].non_uniform)
      mark_non_uniform(base);
  }
  follow_indices(base, next);
}

Scope Reader::scope(uint32_t id) {
  const std::optional<Scope> scope = to_ir(scopes, constant32(id));
  if (!scope)
    malformed("scope ", constant32(id), " is unknown");
  return *scope;
}

Set<Semantics> Reader::semantics(uint32_t id) {
  const uint32_t mask = constant32(id);
  Set<Semantics> semantics;
  for (const auto &row : semantics_bits) {
    if ((mask >> row.theirs & 1) != 0)
      semantics |= row.ours;
  }
  if ((mask & (spv::MemorySemanticsAcquireReleaseMask |
               spv::MemorySemanticsSequentiallyConsistentMask)) != 0)
    semantics |= {Semantics::acquire, Semantics::release};
  return semantics;
}

Attrs Reader::memory_operands(uint32_t &index) {
  if (index >= operand_count_)
    return {};
  const uint32_t mask = operands_[index++];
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
    const uint32_t bytes = word(index++);
    attrs.set(attr::align, bytes == 0 ? 0 : static_cast<uint32_t>(std::countr_zero(bytes)) + 1);
  }
  if ((mask & spv::MemoryAccessMakePointerAvailableMask) != 0)
    attrs.set(attr::scope, scope(word(index++)));
  if ((mask & spv::MemoryAccessMakePointerVisibleMask) != 0)
    attrs.set(attr::scope, scope(word(index++)));
  return attrs | attr::access(access);
}

// A descriptor is never a value in the IR: its id stands for the pointer that it was loaded from.
void Reader::load_descriptor(Value source, Type type) {
  if (type.is(Kind::ray_query) || type.is(Kind::hit_object)) { // nothing can use such a value
    define(IdKind::ignored);
    return;
  }
  const Type wanted = value_type(type);
  if (shader_.pointee(shader_.type(source)) == wanted)
    source = builder_.load(source);
  if (shader_.type(source) != wanted)
    refuse_type("the pointer", shader_.type(source), wanted);
  if (result_->non_uniform)
    mark_non_uniform(source);
  define(IdKind::descriptor, source.id);
}

void Reader::read_load() {
  const Type type = result_type();
  const Value source = pointer(operands_[0], type);
  if (!type.is_plain() && !shader_.is_value_type(type))
    return load_descriptor(source, type);
  if (result_->non_uniform) [[unlikely]]
    mark_non_uniform(source);
  uint32_t next = 1;
  if (const Type stored = shader_.pointee(shader_.type(source)); stored != type) [[unlikely]]
    return define_value(
        retype(emit(Op::load, stored, {source}, memory_operands(next)), type, "the pointee"));
  define_value(emit_unchecked(Op::load, type, {source}, memory_operands(next)));
}

void Reader::store(Value target, Value v, Attrs attrs) {
  const Type type = shader_.type(target);
  if (is_read_only(type.storage())) [[unlikely]]
    malformed("it stores to ", name_of(type.storage()), " storage, which is read-only");
  builder_.store(target, as(v, shader_.pointee(type), "the value"), attrs);
}

void Reader::read_store() {
  const Value v = value(operands_[1]);
  const Value target = pointer(operands_[0], shader_.type(v));
  uint32_t next = 2;
  store(target, v, memory_operands(next));
}

// The first memory operands are the target's, and the source's too unless more follow. Then only
// the target's can make a pointer available, and only the source's visible.
std::pair<Attrs, Attrs> Reader::copy_operands(uint32_t index) {
  const uint32_t mask = index < operand_count_ ? operands_[index] : 0;
  Attrs target = memory_operands(index);
  if (index < operand_count_)
    return {target, memory_operands(index)};
  Attrs source = target;
  if ((mask & spv::MemoryAccessMakePointerAvailableMask) == 0)
    target.set(attr::scope, Scope::none);
  else if ((mask & spv::MemoryAccessMakePointerVisibleMask) == 0)
    source.set(attr::scope, Scope::none);
  else
    target.set(attr::scope, scope(word(index - 2)));
  return {target, source};
}

void Reader::read_copy() {
  const auto [target_attrs, source_attrs] = copy_operands(2);
  const bool target_typed = opcode_at(declared_pointer(word(0)).at) == spv::OpTypePointer;
  const Type type = shader_.pointee(shader_.type(pointer(word(target_typed ? 0 : 1))));
  const Value source = pointer(word(1), type);
  const Type stored = shader_.pointee(shader_.type(source));
  const bool holds_pointer = type.is_pointer() && shader_.type(source) == type; // to a descriptor
  const Value v = holds_pointer ? source : emit(Op::load, stored, {source}, source_attrs);
  store(pointer(word(0), type), v, target_attrs);
}

const Id &Reader::declared_pointer(uint32_t id) {
  const IdKind kind = ids_[id].kind;
  if (kind != IdKind::value && kind != IdKind::deref && kind != IdKind::global)
    refuse_id(id, "a pointer");
  return declared_type(id);
}

// A loop that copies in the largest unit that is sure to divide the size.
void Reader::read_sized_copy() {
  auto [target_attrs, source_attrs] = copy_operands(3);
  const Value size = operand(2);
  const Type count_type = shader_.type(size);
  if (!count_type.is_integer() || !count_type.is_scalar())
    refuse_id(word(2), "an integer");
  if (nesting_ >= context_.limits.nesting - 1)
    over_limit(context_.limits.nesting, "nested constructs", "nesting");
  const auto shift =
      static_cast<uint32_t>(std::countr_zero(shader_.constant_bits(size).value_or(1) | 4));
  const Type units = shader_.array_of(Type::scalar(Kind::uint, 8U << shift), 0, 1U << shift);
  const auto as_units = [&](uint32_t id, Attrs &attrs) {
    if (attrs.get(attr::align) > shift + 1)
      attrs.set(attr::align, shift + 1);
    const Value typed = pointer(id, units);
    return cast(typed, units, shader_.type(typed).storage());
  };
  const Value target = as_units(word(0), target_attrs);
  const Value source = as_units(word(1), source_attrs);
  const Value count = builder_.alu(Op::ushr, {size, builder_.u32(shift)});

  const Value loop = builder_.begin_loop({shader_.zero(count_type)});
  const Value index = builder_.param(count_type);
  const Value done = builder_.begin_if(builder_.alu(Op::ule, {count, index}));
  builder_.exit(loop);
  builder_.begin_else(done);
  builder_.exit(done);
  builder_.end(done);
  const Value unit = builder_.load(builder_.element(source, index), source_attrs);
  emit(Op::store, types::none, {builder_.element(target, index), unit}, target_attrs);
  builder_.jump(Op::continue_, loop);
  builder_.begin_continuing(loop);
  builder_.jump(Op::repeat, loop,
                {builder_.alu(Op::iadd, {index, builder_.integer(count_type, 1)})});
  builder_.end(loop);
}

void Reader::read_array_length() {
  const uint32_t first = opcode_ == spv::OpArrayLength ? 0 : 1;
  const Value block = pointer(word(first), first == 0 ? types::none : type(word(0)));
  const Type structure = shader_.pointee(shader_.type(block));
  if (!structure.is(Kind::struct_) || word(first + 1) >= shader_.child_count(structure))
    malformed("it must name a member of a structure");
  define_value(emit(Op::array_length, result_type(), {builder_.member(block, word(first + 1))}));
}

void Reader::read_pointer_compare() {
  Value operands[] = {operand(0), operand(1)};
  if (shader_.type(operands[0]) == types::address && shader_.type(operands[1]) == types::address) {
    for (Value &address : operands)
      address = cast(address, types::u32, Storage::physical);
  } else if (shader_.type(operands[0]) != shader_.type(operands[1])) { // one of them is untyped
    for (Value &typed : operands)
      typed = cast(typed, types::none, shader_.type(typed).storage());
  }
  if (opcode_ == spv::OpPtrDiff) {
    // The difference of untyped pointers is in bytes, whatever stride their type has.
    const Id &declared = declared_type(word(0));
    const uint32_t stride =
        opcode_at(declared.at) == spv::OpTypeUntypedPointerKHR ? 1 : array_stride(declared);
    return define_value(
        emit(Op::pointer_difference, result_type(), operands, attr::stride(stride)));
  }
  const Value equal = emit(Op::pointer_equal, result_type(), operands);
  define_value(opcode_ == spv::OpPtrEqual ? equal : emit(Op::bnot, types::boolean, {equal}));
}

void Reader::read_address_convert() {
  const Value from = operand(0);
  const bool to_pointer = opcode_ == spv::OpConvertUToPtr;
  const Type integer = to_pointer ? shader_.type(from) : result_type();
  if (!integer.is_integer() || !integer.is_scalar() ||
      (to_pointer ? result_type() : shader_.type(from)) != types::address)
    malformed("it converts between an integer and a physical pointer");
  if (integer.width() == 64)
    return define_value(emit(Op::bitcast, result_type(), {from}));
  const Value wide = emit(to_pointer ? Op::u2u : Op::bitcast, types::u64, {from});
  define_value(emit(to_pointer ? Op::bitcast : Op::u2u, result_type(), {wide}));
}

void Reader::read_buffer_pointer() {
  const Type type = result_type();
  const Type descriptor = Type::make(type.storage() == Storage::uniform ? Kind::uniform_descriptor
                                                                        : Kind::storage_descriptor);
  Name name;
  Decorations decorated;
  for_notes(*result_, [&](const Note &note) { apply(note, name, decorated); });
  const Value buffer = emit(Op::deref_buffer, type, {pointer(word(0), descriptor)},
                            attr::access(access_of(decorated.qualifiers)));
  if (result_->non_uniform)
    mark_non_uniform(buffer);
  define_value(buffer);
}

// The operands after the size are hints about the cache.
void Reader::read_prefetch() { emit(Op::prefetch, types::none, {pointer(word(0)), operand(1)}); }

void Reader::read_barrier() {
  const uint32_t first = opcode_ == spv::OpControlBarrier ? 1 : 0;
  const Scope execution = first == 1 ? scope(word(0)) : Scope::none;
  Scope memory = scope(word(first));
  Set<Semantics> ordering = semantics(word(first + 1));
  // In this stage a control barrier also orders the patch's outputs, whatever its operands say.
  if (opcode_ == spv::OpControlBarrier && shader_.stage() == Stage::tess_control) {
    memory = std::max(memory, Scope::workgroup);
    ordering |= {Semantics::acquire, Semantics::release, Semantics::output};
  }
  emit(Op::barrier, types::none, {},
       attr::execution(execution) | attr::scope(memory) | attr::semantics(ordering));
}

void Reader::read_atomic() {
  const Atomic atomic = to_ir(atomics, opcode_).value_or(Atomic::load);
  Attrs attrs =
      attr::atomic(atomic) | attr::scope(scope(word(1))) | attr::semantics(semantics(word(2)));
  if (atomic == Atomic::compare_exchange)
    attrs |= attr::unequal_semantics(semantics(word(3)));
  const Type type = atomic == Atomic::store ? types::none : result_type();
  gather(atomic == Atomic::compare_exchange ? 4 : 3);
  if (opcode_ == spv::OpAtomicIIncrement || opcode_ == spv::OpAtomicIDecrement)
    gathered_.push_back(builder_.integer(type.is_integer() ? type : types::u32, 1));

  Value operands[3] = {};
  const uint32_t count = gathered_.size();
  for (uint32_t i = 0; i < count; ++i)
    operands[i + 1] = gathered_[i];
  Value v;
  if (const Id &target = ids_[word(0)]; target.kind == IdKind::texel_pointer) {
    v = image_atomic(target, type, std::span(operands + 1, count), attrs);
  } else {
    operands[0] = pointer(word(0), count == 0 ? type : shader_.type(operands[1]));
    const Type memory = shader_.pointee(shader_.type(operands[0]));
    for (Value &data : std::span(operands + 1, count))
      data = as(data, memory, "an operand");
    v = emit(Op::atomic, type ? memory : type, std::span(operands, count + 1), attrs);
  }
  if (atomic != Atomic::store)
    define_declared(v);
}

} // namespace weft::spirv
