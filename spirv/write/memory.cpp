// Access chains, loads, stores, atomics and barriers.
#include "spirv/write/writer.h"

#include "support/fail.h"

#include <weft/numbers.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

constexpr Set<Semantics> orders(Semantics::acquire, Semantics::release);
constexpr Set<Semantics> memories(Semantics::buffer, Semantics::workgroup, Semantics::image,
                                  Semantics::output);

// The capabilities for indexing an array of descriptors at run time, and without uniformity.
struct Indexing {
  spv::Capability dynamic;
  spv::Capability non_uniform;
};

std::optional<Indexing> indexing_of(const Shader &shader, Type element, Storage storage) {
  using namespace spv;
  if (element.is(Kind::struct_) && shader.info(element).block) {
    if (storage == Storage::uniform)
      return {{CapabilityUniformBufferArrayDynamicIndexing,
               CapabilityUniformBufferArrayNonUniformIndexing}};
    if (storage == Storage::storage)
      return {{CapabilityStorageBufferArrayDynamicIndexing,
               CapabilityStorageBufferArrayNonUniformIndexing}};
  }
  if (!element.is_image() && !element.is(Kind::sampler))
    return std::nullopt;
  const ImageType image = element.is_image() ? element.image() : ImageType{};
  if (image.dim == weft::Dim::subpass)
    return {{CapabilityInputAttachmentArrayDynamicIndexing,
             CapabilityInputAttachmentArrayNonUniformIndexing}};
  if (image.dim == weft::Dim::buffer && image.storage)
    return {{CapabilityStorageTexelBufferArrayDynamicIndexing,
             CapabilityStorageTexelBufferArrayNonUniformIndexing}};
  if (image.dim == weft::Dim::buffer)
    return {{CapabilityUniformTexelBufferArrayDynamicIndexing,
             CapabilityUniformTexelBufferArrayNonUniformIndexing}};
  if (image.storage)
    return {{CapabilityStorageImageArrayDynamicIndexing,
             CapabilityStorageImageArrayNonUniformIndexing}};
  return {
      {CapabilitySampledImageArrayDynamicIndexing, CapabilitySampledImageArrayNonUniformIndexing}};
}

// The alignment that the scalar layout, the least strict one, promises.
uint32_t scalar_alignment(const Shader &shader, Type type) {
  while (type.is_in_table() && (!type.is(Kind::struct_) || shader.child_count(type) != 0))
    type = shader.child_type(type, 0);
  return type.is_plain() || type.is(Kind::matrix) ? std::max(type.width() / 8, 1U) : 4;
}

Set<Semantics> memory_of(Storage storage) {
  const bool is_shared = storage == Storage::workgroup || storage == Storage::task_payload;
  return is_shared ? Semantics::workgroup : Semantics::buffer;
}

std::optional<spv::Capability> atomic_capability(Atomic atomic, Type type) {
  if (type.is_integer())
    return type.width() == 64 ? std::optional(spv::CapabilityInt64Atomics) : std::nullopt;
  if (atomic < Atomic::fadd)
    return std::nullopt;
  constexpr spv::Capability by_width[][2] = {
      {spv::CapabilityAtomicFloat16AddEXT, spv::CapabilityAtomicFloat16MinMaxEXT},
      {spv::CapabilityAtomicFloat32AddEXT, spv::CapabilityAtomicFloat32MinMaxEXT},
      {spv::CapabilityAtomicFloat64AddEXT, spv::CapabilityAtomicFloat64MinMaxEXT}};
  return by_width[type.width() / 32][atomic == Atomic::fadd ? 0 : 1];
}

} // namespace

void Writer::Masked::add(uint32_t bit, WordList more) {
  assert(bit > mask); // the operands follow in the order of their bits
  mask |= bit;
  for (const Id operand : more)
    operands[count++] = operand;
}

void Writer::Masked::append_to(Vec<Id> &list) const {
  if (mask == 0)
    return;
  list.push_back(mask);
  list.append({operands, count});
}

void Writer::need_variable_pointers(Type pointer) {
  if (pointer.storage() == Storage::storage)
    module_.need(spv::CapabilityVariablePointersStorageBuffer);
  else if (pointer.storage() == Storage::workgroup)
    module_.need(spv::CapabilityVariablePointers);
  else
    unsupported("SPIR-V cannot choose, store or pass on this pointer into ",
                name_of(pointer.storage()), " memory");
}

Value Writer::buffer_of(Value pointer) {
  return pointers_[pointer].buffer ? pointers_[pointer].buffer : pointer;
}

// `chosen` may be `pointer`. A choice between two buffers takes the wider capability.
void Writer::note_choice(Value chosen, Value pointer) {
  if (shader_.type(pointer).storage() != Storage::storage || shader_.is_constant(pointer) ||
      shader_.op(pointer) == Op::undef)
    return;
  const Value buffer = buffer_of(pointer);
  if (!pointers_[chosen].buffer)
    pointers_[chosen].buffer = buffer;
  else if (pointers_[chosen].buffer != buffer && buffer_count_ > 1)
    module_.need(spv::CapabilityVariablePointers);
}

void Writer::need_accessed_builtin(const Decorations &decorations) {
  const std::optional<BuiltIn> builtin = decorations.builtin();
  const Stage stage = shader_.stage();
  if (builtin == BuiltIn::clip_distance)
    module_.need(spv::CapabilityClipDistance);
  else if (builtin == BuiltIn::cull_distance)
    module_.need(spv::CapabilityCullDistance);
  else if (builtin == BuiltIn::point_size && stage == Stage::geometry)
    module_.need(spv::CapabilityGeometryPointSize);
  else if (builtin == BuiltIn::point_size &&
           (stage == Stage::tess_control || stage == Stage::tess_eval))
    module_.need(spv::CapabilityTessellationPointSize);
}

void Writer::need_indexing(Value element) {
  const Type pointer = shader_.type(element);
  const std::optional<Indexing> indexing =
      indexing_of(shader_, shader_.pointee(pointer), pointer.storage());
  const bool in_heap = pointer.storage() == Storage::descriptor && is_untyped(element);
  if (!indexing || in_heap || shader_.is_constant(shader_.operand(element, 1)))
    return;
  module_.need(pointers_[element].non_uniform ? indexing->non_uniform : indexing->dynamic);
}

bool Writer::is_untyped(Value pointer) {
  return pointers_[pointer].untyped || types_.is_untyped(shader_.type(pointer).storage());
}

// Whether the pointer comes from a select, a param, a call or a local, and not from a variable.
bool Writer::is_merged(Value pointer) {
  return shader_.is(pointer, Trait::deref) ? pointers_[pointer].merged
                                           : shader_.op(pointer) != Op::variable;
}

Id Writer::pointer_type(Value pointer, uint32_t stride) {
  return types_.pointer(shader_.type(pointer), is_untyped(pointer), stride);
}

// What lies in a heap has a layout, unlike other descriptors.
Id Writer::pointee_type(Value pointer) {
  const Type type = shader_.type(pointer);
  return types_.type(shader_.pointee(type),
                     is_untyped(pointer) ? Layout::kept : types_.layout_in(type.storage()));
}

Id Writer::mark_non_uniform(Id result, bool non_uniform) {
  if (non_uniform)
    module_.decorate(result, spv::DecorationNonUniform);
  return result;
}

// Folding can make an index a negative constant, which spirv-val refuses even where it is never
// reached. An index counts as signed whatever its type, so the same bits as unsigned will do.
Id Writer::index_id(Value index) {
  const uint64_t bits = shader_.constant_bits(index).value_or(0);
  return sign_extend(bits, shader_.type(index).width()) < 0 ? as_unsigned(index) : id(index);
}

// One instruction for all the members and elements that lead to `pointer`. With a stride it gives a
// pointer of a type that has it, which OpPtrAccessChain and OpPtrDiff need.
Id Writer::access_chain(Value pointer, uint32_t stride) {
  Vec<Id> list(context_);
  Value base = pointer;
  for (; selects_part(shader_.op(base)); base = shader_.operand(base, 0)) {
    list.push_back(shader_.op(base) == Op::deref_member
                       ? types_.scalar(types::i32, shader_.get(base, attr::index))
                       : index_id(shader_.operand(base, 1)));
  }
  if (list.empty() && stride == 0)
    return id(base);
  list.push_back(id(base));
  const bool untyped = is_untyped(pointer);
  if (untyped)
    list.push_back(pointee_type(base));
  std::reverse(list.begin(), list.end());
  return mark_non_uniform(emit(untyped ? spv::OpUntypedAccessChainKHR : spv::OpAccessChain,
                               pointer_type(pointer, stride), list),
                          pointers_[pointer].non_uniform);
}

void Writer::write_deref(Value v) {
  const Op op = shader_.op(v);
  const Value parent = shader_.operand(v, 0);
  const Storage storage = shader_.type(v).storage();
  const PointerFacts inherited = pointers_[parent];
  const bool indexes = op == Op::deref_element || op == Op::deref_step || op == Op::deref_buffer;
  pointers_[v].non_uniform =
      inherited.non_uniform || (indexes && shader_.get(v, attr::non_uniform));
  pointers_[v].merged = is_merged(parent);
  pointers_[v].untyped = inherited.untyped && op != Op::deref_buffer;
  const Type pointee = shader_.pointee(shader_.type(v));
  if (pointee.is_pointer())
    check_mergeable(pointee);
  if (op != Op::deref_element || !pointee.is(Kind::struct_) || !shader_.info(pointee).block)
    pointers_[v].buffer = buffer_of(parent);

  Id result = 0;
  if (selects_part(op)) {
    if (op == Op::deref_element)
      need_indexing(v);
    else
      need_accessed_builtin(
          shader_.members(shader_.pointee(shader_.type(parent)))[shader_.get(v, attr::index)]
              .decorations);
    if (pointers_[v].used)
      result = finish_value(v, access_chain(v));
  } else if (op == Op::deref_step) {
    const bool untyped = is_untyped(v);
    if (storage != Storage::physical &&
        (!untyped || storage == Storage::storage || storage == Storage::workgroup))
      need_variable_pointers(shader_.type(v));
    const bool has_layout = untyped || types_.layout_in(storage) != Layout::stripped;
    const Id base = access_chain(parent, has_layout ? shader_.get(v, attr::stride) : 0);
    const Id steps = id(shader_.operand(v, 1));
    result = untyped ? emit(spv::OpUntypedPtrAccessChainKHR, pointer_type(v),
                            {pointee_type(v), base, steps})
                     : emit(spv::OpPtrAccessChain, pointer_type(v), {base, steps});
    mark_non_uniform(result, pointers_[v].non_uniform);
  } else if (op == Op::deref_buffer) {
    result = emit(spv::OpBufferPointerEXT, pointer_type(v), {id(parent)});
    mark_non_uniform(result, pointers_[v].non_uniform);
    Decorations decorations;
    decorations.qualifiers =
        Set<Qualifier>(shader_.get(v, attr::access).bits) &
        Set<Qualifier>(Qualifier::coherent, Qualifier::volatile_, Qualifier::restrict_,
                       Qualifier::readonly, Qualifier::writeonly);
    types_.decorate(result, std::nullopt, decorations);
  } else if (op == Op::deref_cast) {
    if (storage != Storage::physical && !is_untyped(v))
      unsupported("SPIR-V can cast pointers only into buffers, workgroup memory and heaps");
    result = storage == Storage::physical
                 ? recast(id(parent), shader_.type(parent), shader_.type(v))
                 : id(parent);
  }
  ids_[v] = result;
}

Id Writer::scope_id(Scope scope) {
  if (scope == Scope::device && shader_.has(Mode::vulkan_memory_model))
    module_.need(spv::CapabilityVulkanMemoryModelDeviceScope);
  if (scope == Scope::queue_family)
    module_.need(spv::CapabilityVulkanMemoryModel);
  return types_.u32(to_spirv(scopes, scope).value_or(spv::ScopeInvocation));
}

// An order without memory to apply it to means nothing, as does the reverse. Vulkan allows neither.
Id Writer::semantics_id(Set<Semantics> semantics) {
  if (!semantics.has_any(orders) || !semantics.has_any(memories))
    semantics = semantics & Semantics::volatile_;
  if (!semantics.has(Semantics::release))
    semantics = semantics.without(Semantics::available);
  if (!semantics.has(Semantics::acquire))
    semantics = semantics.without(Semantics::visible);
  if (semantics.has_any(
          {Semantics::output, Semantics::available, Semantics::visible, Semantics::volatile_}))
    module_.need(spv::CapabilityVulkanMemoryModel);
  uint32_t mask = 0;
  if ((semantics & orders) == orders) {
    semantics = semantics.without(orders);
    mask = spv::MemorySemanticsAcquireReleaseMask;
  }
  for (const auto &[bit, ours] : semantics_bits)
    mask |= semantics.has(ours) ? 1U << bit : 0;
  return types_.u32(mask);
}

Writer::Masked Writer::memory_operands(Value v, Value pointer, bool stores) {
  const Set<Access> access = shader_.get(v, attr::access);
  const Type type = shader_.type(pointer);
  const uint32_t align = shader_.get(v, attr::align);
  Masked operands;
  if (access.has(Access::volatile_))
    operands.add(spv::MemoryAccessVolatileMask);
  if (type.storage() == Storage::physical) {
    const uint32_t least = scalar_alignment(shader_, shader_.pointee(type));
    operands.add(spv::MemoryAccessAlignedMask,
                 {align != 0 ? 1U << std::min(align - 1, 31U) : least});
  }
  if (access.has(Access::nontemporal))
    operands.add(spv::MemoryAccessNontemporalMask);
  constexpr Set<Storage> shared(Storage::uniform, Storage::storage, Storage::physical,
                                Storage::workgroup, Storage::task_payload);
  if (!shader_.has(Mode::vulkan_memory_model) || !shared.has(type.storage()))
    return operands;
  const Scope scope = shader_.get(v, attr::scope);
  if (scope != Scope::none)
    operands.add(stores ? spv::MemoryAccessMakePointerAvailableMask
                        : spv::MemoryAccessMakePointerVisibleMask,
                 {scope_id(scope)});
  if (scope != Scope::none || access.has(Access::non_private))
    operands.add(spv::MemoryAccessNonPrivatePointerMask);
  return operands;
}

// Vulkan wants NonUniform on the very operand of an access. Behind a select, a phi or a parameter
// the pointer has none, so the access takes a copy that does.
Id Writer::accessed_pointer(Value access, Value pointer, Id written) {
  if (!shader_.get(access, attr::non_uniform) || pointers_[pointer].non_uniform ||
      shader_.type(pointer).storage() != Storage::storage || !is_merged(pointer))
    return written;
  module_.need(spv::CapabilityStorageBufferArrayNonUniformIndexing);
  return mark_non_uniform(emit(spv::OpCopyObject, pointer_type(pointer), {written}), true);
}

Id Writer::accessed_pointer(Value access) {
  const Value pointer = shader_.operand(access, 0);
  return accessed_pointer(access, pointer, id(pointer));
}

void Writer::write_load(Value v) {
  const Value pointer = shader_.operand(v, 0);
  const Type type = shader_.type(v);
  const Layout layout = types_.layout_in(shader_.type(pointer).storage());
  Vec<Id> list(context_, 1, accessed_pointer(v));
  memory_operands(v, pointer, false).append_to(list);
  const Id loaded = finish_value(v, emit(spv::OpLoad, types_.type(type, layout), list));
  mark_non_uniform(loaded, pointers_[pointer].non_uniform && type.is_opaque());
  if (type.is_pointer())
    pointers_[v].buffer = pointers_[find_variable(shader_, pointer)].buffer;
  ids_[v] = relayout(loaded, type, layout, type, Layout::kept);
}

// A device that only stores a narrow type has no constants of it, so one is converted from 32 bits.
Id Writer::stored_value(Value v) {
  const Type type = shader_.type(v);
  if (!shader_.is(v, Trait::global) || !type.is_plain() || types_.can_compute_with(type))
    return id(v);
  const Type wide = type.with_width(32);
  Vec<Value> parts(context_);
  for (uint32_t i = 0; i < type.components(); ++i) {
    const uint64_t bits = shader_.constant_bits(v, i).value_or(0);
    parts.push_back(shader_.constant(
        wide.component(), type.is_float() ? float_bits(wide, float_value(type, bits)) : bits));
  }
  const spv::Op opcode = type.is_float()       ? spv::OpFConvert
                         : type.is(Kind::sint) ? spv::OpSConvert
                                               : spv::OpUConvert;
  return emit(opcode, type, {id(type.is_scalar() ? parts[0] : shader_.composite(wide, parts))});
}

void Writer::write_store(Value v) {
  const Value pointer = shader_.operand(v, 0);
  const Value value = shader_.operand(v, 1);
  const Type type = shader_.type(value);
  const Layout layout = types_.layout_in(shader_.type(pointer).storage());
  Vec<Id> list(context_, 1, accessed_pointer(v));
  if (type.is_pointer())
    note_choice(find_variable(shader_, pointer), value);
  if (type.is_aggregate() && shader_.is(value, Trait::global) && layout == Layout::stripped)
    list.push_back(types_.constant(value, layout));
  else
    list.push_back(relayout(stored_value(value), type, Layout::kept, type, layout));
  memory_operands(v, pointer, true).append_to(list);
  emit_void(spv::OpStore, list);
}

void Writer::write_array_length(Value v) {
  Value array = shader_.operand(v, 0);
  while (shader_.op(array) == Op::deref_cast &&
         shader_.type(shader_.operand(array, 0)).is_pointer())
    array = shader_.operand(array, 0);
  if (shader_.op(array) != Op::deref_member || shader_.type(array).storage() == Storage::physical)
    unsupported("SPIR-V gives the length only of the array that ends a buffer");
  const Value block = shader_.operand(array, 0);
  const uint32_t member = shader_.get(array, attr::index);
  const Id base = accessed_pointer(v, block, ids_[block] != 0 ? ids_[block] : access_chain(block));
  const Type type = shader_.type(v).with_kind(Kind::uint);
  const Id length = is_untyped(block) ? emit(spv::OpUntypedArrayLengthKHR, type,
                                             {pointee_type(block), base, member})
                                      : emit(spv::OpArrayLength, type, {base, member});
  ids_[v] = recast(finish_value(v, length), type, shader_.type(v));
}

void Writer::write_pointer_comparison(Value v) {
  const Value a = shader_.operand(v, 0);
  const Value b = shader_.operand(v, 1);
  const Type pointer = shader_.type(a);
  const bool subtracts = shader_.op(v) == Op::pointer_difference;
  const uint32_t stride = subtracts ? shader_.get(v, attr::stride) : 0;
  if (pointer.storage() != Storage::physical) {
    need_variable_pointers(pointer);
    if (stride == 0 || types_.layout_in(pointer.storage()) == Layout::stripped)
      return define(v, subtracts ? spv::OpPtrDiff : spv::OpPtrEqual, {id(a), id(b)});
    return define(v, spv::OpPtrDiff, {access_chain(a, stride), access_chain(b, stride)});
  }
  // Vulkan compares physical pointers only as numbers.
  const Type number = subtracts ? types::i64 : types::address;
  const Id numbers[] = {recast(id(a), pointer, number), recast(id(b), pointer, number)};
  if (!subtracts)
    return define(v, spv::OpAll, {emit(spv::OpIEqual, types::boolean.vector(2), numbers)});
  const Id bytes = emit(spv::OpISub, number, numbers);
  const Id steps = emit(spv::OpSDiv, number, {bytes, types_.scalar(number, std::max(stride, 1U))});
  ids_[v] = convert_texel(steps, number, shader_.type(v), Texel::sint);
}

void Writer::write_atomic(Value v, Id pointer, Type type, Operands data,
                          Set<Semantics> own_memory) {
  const Atomic atomic = shader_.get(v, attr::atomic);
  const Scope scope = shader_.get(v, attr::scope);
  if (const std::optional<spv::Capability> capability = atomic_capability(atomic, type))
    module_.need(*capability);
  const auto ordering = [&](Set<Semantics> semantics, bool reads, bool writes) {
    if (!reads || scope <= Scope::invocation)
      semantics = semantics.without(Semantics::acquire);
    if (!writes || scope <= Scope::invocation)
      semantics = semantics.without(Semantics::release);
    return semantics_id(semantics.has_any(memories) ? semantics : semantics | own_memory);
  };
  Vec<Id> list(context_);
  list.append(WordList{
      pointer, scope_id(scope),
      ordering(shader_.get(v, attr::semantics), atomic != Atomic::store, atomic != Atomic::load)});
  if (atomic == Atomic::compare_exchange)
    list.push_back(ordering(shader_.get(v, attr::unequal_semantics), true, false));
  for (const Value operand : data)
    list.push_back(as_type(operand, type));
  const spv::Op opcode = to_spirv(atomics, atomic).value_or(spv::OpNop);
  if (atomic == Atomic::store)
    return emit_void(opcode, list);
  ids_[v] = recast(finish_value(v, emit(opcode, type, list)), type, shader_.type(v));
}

void Writer::write_barrier(Value v) {
  const Scope execution = shader_.get(v, attr::execution);
  Scope scope = shader_.get(v, attr::scope);
  Set<Semantics> ordering = shader_.get(v, attr::semantics).without(Semantics::volatile_);
  // Without the Vulkan memory model, this stage's control barrier orders outputs by itself, and
  // its memory scope may not be the workgroup.
  if (shader_.stage() == Stage::tess_control && !shader_.has(Mode::vulkan_memory_model) &&
      execution > Scope::invocation) {
    ordering = ordering.without(Semantics::output);
    if (scope == Scope::workgroup)
      scope = ordering.has_any(memories) ? Scope::device : Scope::invocation;
  }
  const Id semantics = semantics_id(scope > Scope::invocation ? ordering : Set<Semantics>());
  if (execution > Scope::invocation)
    emit_void(spv::OpControlBarrier, {scope_id(execution), scope_id(scope), semantics});
  else if (semantics != types_.u32(0))
    emit_void(spv::OpMemoryBarrier, {scope_id(scope), semantics});
}

bool Writer::write_memory(Value v) {
  if (shader_.is(v, Trait::deref)) {
    write_deref(v);
    return true;
  }
  const Operands operands = shader_.operands(v);
  switch (shader_.op(v)) {
  case Op::load:
    write_load(v);
    break;
  case Op::store:
    write_store(v);
    break;
  case Op::atomic: {
    const Type pointer = shader_.type(operands[0]);
    write_atomic(v, accessed_pointer(v), shader_.pointee(pointer), operands.from(1),
                 memory_of(pointer.storage()));
    break;
  }
  case Op::barrier:
    write_barrier(v);
    break;
  case Op::address_of:
    define(v, spv::OpBitcast, {id(operands[0])});
    break;
  case Op::array_length:
    write_array_length(v);
    break;
  case Op::pointer_equal:
  case Op::pointer_difference:
    write_pointer_comparison(v);
    break;
  case Op::prefetch: // a hint, and one that SPIR-V has only for kernels' memory
    break;
  default:
    return false;
  }
  return true;
}

} // namespace weft::spirv::write
