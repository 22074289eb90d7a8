// Pointers, loads, stores and atomics.
#include "eval/interpreter/machine.h"

#include "support/fail.h"

#include <weft/effects.h>
#include <weft/numbers.h>
#include <weft/pointers.h>

namespace weft::eval {

namespace {

// An index is signed, so a negative one is also too large.
uint64_t index_operand(const Machine &m, const Lane &lane, Pointer &pointer) {
  const BoundedValue index = m.operand(lane, 1)[0];
  pointer.error = std::max(pointer.error, index.error);
  return static_cast<uint64_t>(sign_extend(index.bits, m.operand_type(1).width()));
}

void select_buffer(const Shader &shader, Pointer &pointer, Type type, uint64_t index) {
  const uint64_t element = pointer.element + index * elements_of(shader, type).count;
  pointer.element = static_cast<uint32_t>(element);
  pointer.outside |= element > UINT32_MAX;
}

// The number of descriptors in an array. It is 0 for a runtime array without a known bound.
uint64_t descriptors_in(const Machine &m, const Root &root, Type type) {
  const uint64_t count = elements_of(m.shader, type).count;
  return count == 0 && m.options.runtime_descriptors ? m.options.runtime_descriptors(root.binding)
                                                     : count;
}

// A step from a whole buffer goes to another descriptor of its variable.
void step_to_buffer(const Machine &m, Pointer &pointer, Type type, uint64_t steps) {
  select_buffer(m.shader, pointer, type, steps);
  const Root &root = m.program.roots[pointer.root];
  const uint64_t count = descriptors_in(m, root, m.shader.pointee(m.shader.type(root.variable)));
  pointer.outside |= count != 0 && pointer.element >= count;
}

void select_part(const Machine &m, Pointer &pointer, Type whole, uint64_t index) {
  const Root &root = m.program.roots[pointer.root];
  const uint64_t count = whole.is(Kind::cooperative_matrix) ? m.program.scalar_count(whole)
                                                            : m.shader.child_count(whole);
  if (count == 0 &&
      (root.space == Space::descriptor || holds_buffers(m.shader, root.storage, whole))) {
    const uint64_t bound = descriptors_in(m, root, whole);
    pointer.outside |= bound != 0 && index >= bound;
  }
  pointer.outside |=
      count != 0 ? index >= count : index >> 63 != 0 && root.storage != Storage::physical;
  if (whole.is(Kind::array) && holds_buffers(m.shader, root.storage, whole))
    select_buffer(m.shader, pointer, m.shader.child_type(whole, 0), index);
  else if (root.has_layout())
    pointer.step_into(m.shader, whole, index);
  else
    pointer.offset += m.program.scalar_offset(whole, index);
}

// One step of `deref_step` or `pointer_difference`, in the units of the pointer's offset. Without a
// stride of its own, a pointer steps through the array that it is an element of.
uint64_t step_size(const Machine &m, const Pointer &pointer) {
  if (!m.program.roots[pointer.root].has_layout())
    return m.program.scalar_count(m.shader.pointee(m.operand_type(0)));
  const uint64_t stride = m.attrs().get(attr::stride);
  const Value element = m.shader.operand(m.current, 0);
  if (stride != 0 || m.shader.op(element) != Op::deref_element)
    return stride;
  Pointer second = {.matrix_stride = pointer.matrix_stride, .row_major = pointer.row_major};
  second.step_into(m.shader, m.shader.pointee(m.shader.type(m.shader.operand(element, 0))), 1);
  return second.offset;
}

Pointer derived_pointer(Machine &m, Lane &lane) {
  if (m.operand_type(0) == types::address) {
    const BoundedValue address = m.operand(lane, 0)[0];
    return {.root = Program::physical_root, .offset = address.bits, .error = address.error};
  }
  Pointer pointer = m.pointer(lane, 0);
  const Type parent = m.shader.pointee(m.operand_type(0));
  const Storage storage = m.operand_type(0).storage();
  switch (m.op()) {
  case Op::deref_member:
    select_part(m, pointer, parent, m.attrs().get(attr::index));
    break;
  case Op::deref_element:
    pointer.non_uniform |= m.attrs().get(attr::non_uniform);
    select_part(m, pointer, parent, index_operand(m, lane, pointer));
    break;
  case Op::deref_step:
    pointer.non_uniform |= m.attrs().get(attr::non_uniform);
    if (const uint64_t index = index_operand(m, lane, pointer);
        holds_buffers(m.shader, storage, parent))
      step_to_buffer(m, pointer, parent, index);
    else
      pointer.offset += index * step_size(m, pointer);
    break;
  case Op::deref_raw:
    for (const auto &[operand, stride] : {std::pair(1U, m.attrs().get(attr::stride)), {2U, 1U}}) {
      const BoundedValue number = m.operand(lane, operand)[0];
      pointer.offset += number.bits * stride;
      pointer.error = std::max(pointer.error, unbounded_unless_exact(number.error));
    }
    break;
  case Op::deref_cast:
    if (const Root &root = m.program.roots[pointer.root];
        !root.has_layout() && root.space != Space::nowhere && m.type() != m.operand_type(0))
      unsupported("the interpreter cannot cast a pointer into memory that has no layout");
    break;
  case Op::deref_buffer:
    return {.root = Program::heap_buffer_root,
            .element = static_cast<uint32_t>(pointer.offset),
            .outside = pointer.outside || pointer.offset > UINT32_MAX,
            .non_uniform = pointer.non_uniform || m.attrs().get(attr::non_uniform),
            .error = pointer.error};
  default:
    break;
  }
  return pointer;
}

Address address_of(Machine &m, const Pointer &pointer) {
  const Root &root = m.program.roots[pointer.root];
  Address address{.region = {root.storage}, .offset = pointer.offset, .error = pointer.error};
  if (root.space == Space::shared_bytes) {
    address.own = &m.workgroup.bytes;
  } else if (is_buffer(root.storage)) {
    address.region = {Storage::storage, root.binding};
    address.region.binding.element += pointer.element;
    address.is_uniform = root.storage == Storage::uniform;
  }
  return address;
}

void observe_buffer(Machine &m, const Lane &lane, const Pointer &pointer) {
  if (m.observer != nullptr && is_buffer(m.program.roots[pointer.root].storage))
    observe_descriptor(m, lane, pointer, Resource::storage_buffer,
                       m.attrs().get(attr::non_uniform));
}

BoundedValue array_length(Machine &m, Lane &lane) {
  const Pointer pointer = m.pointer(lane, 0);
  observe_buffer(m, lane, pointer);
  const uint32_t stride = m.shader.info(m.shader.pointee(m.operand_type(0))).stride;
  if (m.operand_type(0).storage() == Storage::physical)
    return exact(unbounded_length(stride));
  const std::optional<uint64_t> size = m.environment.byte_count(address_of(m, pointer).region);
  if (pointer.error == undefined || pointer.outside || stride == 0)
    return {};
  if (!size) {
    m.report(lane, Hazard::unbound, "no buffer is bound");
    return {};
  }
  return {(*size - std::min(*size, pointer.offset)) / stride, pointer.error};
}

BoundedValue compare_pointers(Machine &m, Lane &lane) {
  const Pointer a = m.pointer(lane, 0);
  const Pointer b = m.pointer(lane, 1);
  const bool together = a.root == b.root && a.element == b.element;
  const float error = std::max(a.error, b.error);
  if (m.op() == Op::pointer_equal)
    return {together && a.offset == b.offset ? 1U : 0U, error};
  const auto step = static_cast<int64_t>(step_size(m, a));
  if (!together || step == 0) {
    m.report(lane, Hazard::undefined_result, "the pointers are not into one array");
    return {};
  }
  return {static_cast<uint64_t>(static_cast<int64_t>(a.offset - b.offset) / step), error};
}

// The bits that the environment has at the address. If it has none, that is reported.
std::optional<uint64_t> initial_bits(Machine &m, Lane &lane, const Address &address, Type scalar) {
  const std::optional<uint64_t> bits = m.environment.read(address.region, address.offset, scalar);
  if (!bits && m.environment.byte_count(address.region))
    m.report(lane, Hazard::out_of_bounds, "the access is outside the memory that was given");
  else if (!bits)
    m.report(lane, Hazard::unbound,
             address.region.storage != Storage::storage
                 ? join({"no ", name_of(address.region.storage), " memory was given"})
                 : join({"no buffer is bound at ", address.region.binding.name()}));
  return bits;
}

// A tainted lane may have written anything to memory that lanes share.
float shared_error(const Machine &m, Storage storage) {
  const bool writable =
      storage == Storage::storage || storage == Storage::physical || storage == Storage::workgroup;
  return m.recording.tainted && writable && m.program.has_shared_writes ? unbounded : 0;
}

// Whether `count` scalars at the pointer are in bounds. If not, that is reported.
bool is_inside(Machine &m, Lane &lane, const Pointer &pointer, uint64_t count) {
  const Root &root = m.program.roots[pointer.root];
  const bool fits =
      root.has_layout() || root.space == Space::descriptor ||
      (pointer.offset <= root.scalar_count && count <= root.scalar_count - pointer.offset);
  if (root.space == Space::nowhere)
    m.report(lane, Hazard::out_of_bounds, "the pointer is null");
  else if (pointer.outside || !fits)
    m.report(lane, Hazard::out_of_bounds, "an index is outside its array");
  else
    return true;
  return false;
}

// Whether the pointer's buffer or offset is unknown, or its descriptor index is out of bounds. Even
// robust access does not define such a read.
bool has_undefined_target(const Machine &m, const Pointer &pointer) {
  const Root &root = m.program.roots[pointer.root];
  if (root.storage != Storage::uniform && root.storage != Storage::storage)
    return pointer.error == undefined && root.space == Space::nowhere;
  const uint64_t count = descriptors_in(m, root, m.shader.pointee(m.shader.type(root.variable)));
  return pointer.error == undefined || (pointer.outside && count != 0 && pointer.element >= count);
}

BoundedValue *values_at(Machine &m, Lane &lane, const Pointer &pointer) {
  const Root &root = m.program.roots[pointer.root];
  return (root.space == Space::lane ? lane.values : m.workgroup.values).data() + root.first_scalar +
         pointer.offset;
}

template <class Access>
void for_each_leaf(Machine &m, const Pointer &pointer, Type type, Access access) {
  Address address = address_of(m, pointer);
  m.temporary_leaves.clear();
  list_leaves(m.shader, type, pointer.position(), m.temporary_leaves);
  m.charge_budget(m.temporary_leaves.size() / 4);
  for (size_t i = 0; i < m.temporary_leaves.size(); ++i) {
    address.offset = m.temporary_leaves[i].offset;
    access(i, address, m.temporary_leaves[i].type);
  }
}

enum class Bounds : uint8_t { unchecked, outside, across_the_end };

// Where a robust access lies in its buffer. An offset has 32 bits, so an index that is out of
// bounds may wrap around into the buffer, and the access is then as undefined as an unchecked one.
Bounds robust_bounds(Machine &m, const Pointer &pointer, Type type) {
  const Root &root = m.program.roots[pointer.root];
  if (!m.robustness.buffers || !is_buffer(root.storage) || m.op() == Op::cmat_load ||
      m.op() == Op::cmat_store || has_undefined_target(m, pointer))
    return Bounds::unchecked;
  const uint64_t size = m.environment.byte_count(address_of(m, pointer).region).value_or(0);
  bool any_inside = false;
  bool any_outside = false;
  for_each_leaf(m, pointer, type, [&](size_t, const Address &address, Type scalar) {
    ((address.offset & UINT32_MAX) + byte_size(scalar) <= size ? any_inside : any_outside) = true;
  });
  m.recording.was_robust |= any_outside;
  return !any_outside ? Bounds::unchecked : any_inside ? Bounds::across_the_end : Bounds::outside;
}

// Takes the bound off a value that the current instruction loads or stores in a race.
void check_race(Machine &m, const Lane &lane, const RaceDetector::Place &place, BoundedValue &value,
                bool is_write) {
  if (!m.tolerance.races || !Set<Storage>(Storage::storage, Storage::physical, Storage::workgroup)
                                 .has(place.first.storage))
    return;
  if (is_atomic(m.op()))
    return m.races.forget(place);
  const bool races = is_write ? m.races.store_races(place, lane.index, m.current, value.bits)
                              : m.races.load_races(place, lane.index);
  if (races && !is_volatile(m.shader, m.current))
    value.error = std::max(value.error, maybe_undefined);
}

// Likewise, for `values` at a pointer into memory that has no layout.
void check_races(Machine &m, const Lane &lane, const Pointer &pointer,
                 std::span<BoundedValue> values, bool is_write) {
  const Root &root = m.program.roots[pointer.root];
  for (size_t i = 0; root.space == Space::workgroup && i < values.size(); ++i)
    check_race(m, lane, {{root.storage, {1}}, root.first_scalar + pointer.offset + i}, values[i],
               is_write);
}

// Tells the observer of an access to memory that has no layout.
void observe_values(Machine &m, const Lane &lane, const Root &root,
                    std::span<const BoundedValue> values, bool is_write) {
  if (m.observer == nullptr || root.space != Space::workgroup)
    return;
  for (const BoundedValue &value : values)
    m.observer->on_access(m, lane, {{Storage::workgroup}, 0, {}, value, is_write});
}

void observe_address(Machine &m, const Lane &lane, const Address &address, Type scalar,
                     BoundedValue value, bool is_write) {
  const Storage storage = address.region.storage;
  if (m.observer != nullptr && !address.is_uniform &&
      Set<Storage>(Storage::storage, Storage::physical, Storage::workgroup).has(storage))
    m.observer->on_access(m, lane, {address.region, address.offset, scalar, value, is_write});
}

void run_atomic(Machine &m, Lane &lane) {
  const Pointer pointer = m.pointer(lane, 0);
  const Type scalar = m.shader.pointee(m.operand_type(0));
  const Atomic atomic = m.attrs().get(attr::atomic);
  BoundedValue old;
  if (atomic != Atomic::store)
    load(m, lane, pointer, scalar, {&old, 1});
  if (atomic != Atomic::load) {
    const BoundedValue updated = atomic_update(m, lane, scalar, old, 1);
    store(m, lane, pointer, scalar, {&updated, 1});
  }
  std::ranges::fill(m.result(lane), lane.helper ? BoundedValue{} : old);
}

} // namespace

BoundedValue load_scalar(Machine &m, Lane &lane, const Address &address, Type scalar) {
  if (address.error == undefined)
    return {};
  BoundedValue value;
  if (address.own != nullptr) {
    value = address.own->read(address.offset, scalar);
  } else if (const std::optional<uint64_t> bits = initial_bits(m, lane, address, scalar)) {
    const auto written = m.recording.memory.find(address.region);
    value = exact(scalar.is_bool() && *bits != 0 ? 1 : *bits);
    if (m.observer != nullptr)
      m.observer->on_initial_memory(address.region, address.offset, scalar, value);
    if (written != m.recording.memory.end() && !address.is_uniform)
      value = written->second.read(address.offset, scalar, {*bits, 0, value.expression});
  }
  value.error = std::max(value.error, unbounded_unless_exact(address.error));
  if (!address.is_uniform)
    check_race(m, lane, {address.region, address.offset}, value, false);
  observe_address(m, lane, address, scalar, value, false);
  return value;
}

void store_scalar(Machine &m, Lane &lane, const Address &address, Type scalar, BoundedValue value) {
  if ((lane.helper && address.own != &lane.scratch) ||
      !m.check_use(lane, address.error, "it stores through an undefined pointer"))
    return;
  check_race(m, lane, {address.region, address.offset}, value, true);
  if (address.own != nullptr) {
    address.own->write(address.offset, scalar, value, m.current);
  } else if (initial_bits(m, lane, address, scalar)) {
    m.recording.memory[address.region].write(address.offset, scalar, value, m.current);
  } else {
    m.taint(lane); // hardware may well write something else
    return m.note_stray_store(lane);
  }
  observe_address(m, lane, address, scalar, value, true);
}

void observe_descriptor(Machine &m, const Lane &lane, const Pointer &pointer, Resource kind,
                        bool is_marked) {
  Binding binding = m.program.roots[pointer.root].binding;
  binding.element =
      kind == Resource::storage_buffer ? pointer.element : static_cast<uint32_t>(pointer.offset);
  const bool is_outside =
      kind == Resource::storage_buffer ? has_undefined_target(m, pointer) : pointer.outside;
  const float error = is_outside ? undefined : pointer.error;
  m.observer->on_descriptor(m, lane, {binding, kind, is_marked, pointer.non_uniform, error});
}

void load(Machine &m, Lane &lane, const Pointer &pointer, Type type,
          std::span<BoundedValue> values) {
  if (has_undefined_target(m, pointer))
    m.taint(lane);
  observe_buffer(m, lane, pointer);
  if (const Bounds bounds = robust_bounds(m, pointer, type); bounds != Bounds::unchecked) {
    const float error = bounds == Bounds::outside ? pointer.error : undefined;
    return void(std::ranges::fill(values, BoundedValue{0, error}));
  }
  if (pointer.error == undefined || !is_inside(m, lane, pointer, values.size()))
    return void(std::ranges::fill(values, BoundedValue{}));
  const Root &root = m.program.roots[pointer.root];
  if (type.is(Kind::acceleration_structure) && root.storage == Storage::descriptor) {
    if (m.observer != nullptr)
      observe_descriptor(m, lane, pointer, Resource::texture, m.attrs().get(attr::non_uniform));
    std::ranges::fill(values, exact(0)); // every acceleration structure is empty
  } else if (root.has_layout()) {
    for_each_leaf(m, pointer, type, [&](size_t i, const Address &address, Type scalar) {
      values[i] = load_scalar(m, lane, address, scalar);
    });
  } else if (root.space == Space::io) {
    for (size_t i = 0; i < values.size(); ++i) {
      const IoScalar &io = root.io[pointer.offset + i];
      if (m.observer != nullptr)
        m.observer->on_interface(m, lane, root.storage, io);
      values[i] = read_io(m, lane, root.storage, io.slot, io.type);
    }
  } else if (root.space == Space::descriptor) {
    m.cannot_run();
  } else {
    std::copy_n(values_at(m, lane, pointer), values.size(), values.begin());
    check_races(m, lane, pointer, values, false);
    observe_values(m, lane, root, values, false);
  }
  if (const float error = std::max(pointer.error, shared_error(m, root.storage)); error != 0) {
    for (BoundedValue &value : values)
      value.error = std::max(value.error, error);
  }
}

void store(Machine &m, Lane &lane, const Pointer &pointer, Type type,
           std::span<const BoundedValue> values) {
  const Root &root = m.program.roots[pointer.root];
  if ((lane.helper && root.has_layout()) ||
      !m.check_use(lane, pointer.error, "it stores through an undefined pointer"))
    return;
  m.charge_budget(values.size() / 16);
  observe_buffer(m, lane, pointer);
  if (const Bounds bounds = robust_bounds(m, pointer, type); bounds != Bounds::unchecked) {
    if (bounds == Bounds::across_the_end)
      m.taint(lane); // the part that is inside may or may not be written
  } else if (!is_inside(m, lane, pointer, values.size())) {
    m.taint(lane); // hardware may well write something else
    m.note_stray_store(lane);
  } else if (root.has_layout()) {
    for_each_leaf(m, pointer, type, [&](size_t i, const Address &address, Type scalar) {
      store_scalar(m, lane, address, scalar, values[i]);
    });
  } else if (root.space == Space::io) {
    for (size_t i = 0; i < values.size(); ++i) {
      const IoScalar &io = root.io[pointer.offset + i];
      if (m.observer != nullptr)
        m.observer->on_interface(m, lane, root.storage, io);
      write_io(m, lane, io.slot, io.type, values[i]);
    }
  } else if (root.space == Space::descriptor) {
    m.cannot_run();
  } else {
    std::ranges::copy(values, values_at(m, lane, pointer));
    check_races(m, lane, pointer, {values_at(m, lane, pointer), values.size()}, true);
    observe_values(m, lane, root, values, true);
  }
}

BoundedValue atomic_update(Machine &m, Lane &lane, Type scalar, BoundedValue old,
                           uint32_t first_data) {
  // In the order of Atomic, from `add` on.
  static constexpr Op ops[] = {Op::iadd, Op::isub, Op::smin, Op::umin, Op::smax, Op::umax,
                               Op::iand, Op::ior,  Op::ixor, Op::fadd, Op::nmin, Op::nmax};
  const Atomic atomic = m.attrs().get(attr::atomic);
  if (atomic == Atomic::load)
    return old;
  const BoundedValue data = m.operand(lane, first_data)[0];
  if (atomic >= Atomic::add)
    return compute(m, ops[static_cast<size_t>(atomic) - static_cast<size_t>(Atomic::add)], scalar,
                   old, data);
  if (atomic != Atomic::compare_exchange)
    return data;
  const BoundedValue equal = compute(m, Op::ieq, scalar, old, m.operand(lane, first_data + 1)[0]);
  const BoundedValue chosen = equal.bits != 0 ? data : old;
  return {chosen.bits, std::max(chosen.error, equal.error)};
}

void run_deref(Machine &m, Lane &lane) {
  const std::span<BoundedValue> result = m.result(lane);
  if (m.type().is_pointer())
    return derived_pointer(m, lane).to(result);
  result[0] = m.op() == Op::address_of     ? m.operand(lane, 0)[0]
              : m.op() == Op::array_length ? array_length(m, lane)
                                           : compare_pointers(m, lane);
  result[0].bits &= width_mask(m.type().width());
}

void run_memory(Machine &m, Lane &lane) {
  if (m.op() == Op::load)
    load(m, lane, m.pointer(lane, 0), m.type(), m.result(lane));
  else if (m.op() == Op::store)
    store(m, lane, m.pointer(lane, 0), m.operand_type(1), m.operand(lane, 1));
  else
    run_atomic(m, lane);
}

} // namespace weft::eval
