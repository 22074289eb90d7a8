// Memory accesses and barriers, with their operands, scopes and semantics.
#include "spirv/write/instructions/memory.h"

#include <weft/pointers.h>

#include <algorithm>

namespace weft::spirv::write {

namespace {

constexpr Set<Semantics> orders(Semantics::acquire, Semantics::release);
constexpr Set<Semantics> memories(Semantics::buffer, Semantics::workgroup, Semantics::image,
                                  Semantics::output);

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
  if (type.is_vector())
    return spv::CapabilityAtomicFloat16VectorNV;
  if (atomic < Atomic::fadd)
    return std::nullopt;
  constexpr spv::Capability by_width[][2] = {
      {spv::CapabilityAtomicFloat16AddEXT, spv::CapabilityAtomicFloat16MinMaxEXT},
      {spv::CapabilityAtomicFloat32AddEXT, spv::CapabilityAtomicFloat32MinMaxEXT},
      {spv::CapabilityAtomicFloat64AddEXT, spv::CapabilityAtomicFloat64MinMaxEXT}};
  return by_width[type.width() / 32][atomic == Atomic::fadd ? 0 : 1];
}

} // namespace

Id Memory::scope_id(Scope scope) {
  if (scope == Scope::device && shader_.has(Mode::vulkan_memory_model))
    requirements_.require(spv::CapabilityVulkanMemoryModelDeviceScope);
  if (scope == Scope::queue_family)
    requirements_.require(spv::CapabilityVulkanMemoryModel);
  return types_.u32(to_spirv(scopes, scope).value_or(spv::ScopeInvocation));
}

// Vulkan allows neither an ordering without a kind of memory nor the reverse. Neither has any
// effect, so both are dropped.
Id Memory::semantics_id(Set<Semantics> semantics) {
  if (!semantics.has_any(orders) || !semantics.has_any(memories))
    semantics = semantics & Semantics::volatile_;
  if (!semantics.has(Semantics::release))
    semantics = semantics.without(Semantics::available);
  if (!semantics.has(Semantics::acquire))
    semantics = semantics.without(Semantics::visible);
  if (semantics.has_any(
          {Semantics::output, Semantics::available, Semantics::visible, Semantics::volatile_}))
    requirements_.require(spv::CapabilityVulkanMemoryModel);
  uint32_t mask = 0;
  if ((semantics & orders) == orders) {
    semantics = semantics.without(orders);
    mask = spv::MemorySemanticsAcquireReleaseMask;
  }
  for (const auto &[bit, ours] : semantics_bits)
    mask |= semantics.has(ours) ? 1U << bit : 0;
  if (semantics.has(Semantics::buffer) && has_counters_)
    mask |= spv::MemorySemanticsAtomicCounterMemoryMask;
  return types_.u32(mask);
}

MaskedOperands Memory::memory_operands(Value v, Value pointer, bool stores) {
  const Set<Access> access = shader_.get(v, attr::access);
  const Type type = shader_.type(pointer);
  const uint32_t align = shader_.get(v, attr::align);
  MaskedOperands operands;
  if (access.has(Access::volatile_))
    operands.add(spv::MemoryAccessVolatileMask);
  if (type.storage() == Storage::physical || shader_.op(pointer) == Op::deref_raw) {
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

void Memory::write_load(Value v) {
  const Value pointer = shader_.operand(v, 0);
  const Type type = shader_.type(v);
  const Layout layout = types_.layout_in(shader_.type(pointer).storage());
  Vec<Id> list(shader_.context(), 1, pointers_.accessed_pointer(v));
  memory_operands(v, pointer, false).append_to(list);
  const Id loaded = values_.decorate(v, code_.emit(spv::OpLoad, types_.type(type, layout), list));
  code_.mark_non_uniform(loaded, pointers_.is_non_uniform(pointer) && type.is_opaque());
  if (type.is_pointer())
    pointers_.record_load(v);
  values_.bind(v, code_.change_layout(loaded, type, layout, type, Layout::kept));
}

void Memory::write_store(Value v) {
  const Value pointer = shader_.operand(v, 0);
  const Value value = shader_.operand(v, 1);
  const Type type = shader_.type(value);
  const Layout layout = types_.layout_in(shader_.type(pointer).storage());
  Vec<Id> list(shader_.context(), 1, pointers_.accessed_pointer(v));
  if (type.is_pointer())
    pointers_.record_source(find_variable(shader_, pointer), value);
  if (type.is_aggregate() && shader_.is(value, Trait::global) && layout == Layout::stripped)
    list.push_back(values_.constant(value, layout));
  else
    list.push_back(code_.change_layout(values_.for_store(value), type, Layout::kept, type, layout));
  memory_operands(v, pointer, true).append_to(list);
  code_.emit_void(spv::OpStore, list);
}

void Memory::write_atomic(Value v, Id pointer, Type type, Operands data,
                          Set<Semantics> own_memory) {
  const Atomic atomic = shader_.get(v, attr::atomic);
  const Scope scope = shader_.get(v, attr::scope);
  if (const std::optional<spv::Capability> capability = atomic_capability(atomic, type))
    requirements_.require(*capability);
  const auto ordering = [&](Set<Semantics> semantics, bool reads, bool writes) {
    if (!reads || scope <= Scope::invocation)
      semantics = semantics.without(Semantics::acquire);
    if (!writes || scope <= Scope::invocation)
      semantics = semantics.without(Semantics::release);
    return semantics_id(semantics.has_any(memories) ? semantics : semantics | own_memory);
  };
  Vec<Id> list(shader_.context());
  list.append(WordList{
      pointer, scope_id(scope),
      ordering(shader_.get(v, attr::semantics), atomic != Atomic::store, atomic != Atomic::load)});
  if (atomic == Atomic::compare_exchange)
    list.push_back(ordering(shader_.get(v, attr::unequal_semantics), true, false));
  for (const Value operand : data)
    list.push_back(values_.as_type(operand, type));
  const spv::Op opcode = to_spirv(atomics, atomic).value_or(spv::OpNop);
  if (atomic == Atomic::store)
    return code_.emit_void(opcode, list);
  values_.define_as(v, type, opcode, list);
}

void Memory::write_barrier(Value v) {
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
    code_.emit_void(
        to_spirv(barrier_phases, shader_.get(v, attr::phase)).value_or(spv::OpControlBarrier),
        {scope_id(execution), scope_id(scope), semantics});
  else if (semantics != types_.u32(0))
    code_.emit_void(spv::OpMemoryBarrier, {scope_id(scope), semantics});
}

bool Memory::write(Value v) {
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
    write_atomic(v, pointers_.accessed_pointer(v), shader_.pointee(pointer), operands.from(1),
                 memory_of(pointer.storage()));
    break;
  }
  case Op::barrier:
    write_barrier(v);
    break;
  case Op::prefetch: // a hint, and one that SPIR-V has only for kernels' memory
    break;
  default:
    return false;
  }
  return true;
}

} // namespace weft::spirv::write
