// Runs descriptor loads and memory accesses after lowering has given them slots and addresses.
//
// Descriptor memory is not stored: the variables' decorations say which descriptor lies at each
// offset. A handle, or the high word of a buffer's address, is a tag plus an index into
// Machine::loaded_descriptors.
#include "eval/interpreter/machine.h"

#include <weft/op_properties.h>
#include <weft/pointers.h>

namespace weft::eval {

namespace {

// The decoration that holds the variable's first slot among these resources, if it is one of them.
std::optional<Decoration> slot_key(Resource resource, Type pointer, Type type,
                                   const Decorations &decorations) {
  const bool is_storage_image = type.is_image() && type.image().storage;
  const auto when = [](bool holds) {
    return holds ? std::optional(Decoration::slot) : std::nullopt;
  };
  switch (resource) {
  case Resource::texture:
    return decorations.has(Decoration::texture_slot) ? Decoration::texture_slot
                                                     : when(type.is_image() && !is_storage_image);
  case Resource::sampler:
    return Decoration::sampler_slot;
  case Resource::image:
    return when(is_storage_image);
  case Resource::uniform_buffer:
    return when(pointer.storage() == Storage::uniform);
  default:
    return when(pointer.storage() == Storage::storage);
  }
}

constexpr uint32_t loaded_tag = 0xf0000000;

// `element_in` says which element of a variable a slot or an offset would be. Of the variables that
// have that element, this picks the one where it is lowest, since a runtime array ends where the
// next variable starts.
template <class ElementIn> std::optional<Binding> find_nearest(Machine &m, ElementIn element_in) {
  std::optional<Binding> nearest;
  m.charge_budget(m.shader.variables().size() / 16);
  for (const Variable &variable : m.shader.variables()) {
    const Type pointer = m.shader.type(variable.value);
    const Elements elements = elements_of(m.shader, m.shader.pointee(pointer));
    const std::optional<uint64_t> element =
        element_in(pointer, elements.type, variable.decorations);
    if (element && *element < (elements.count == 0 ? UINT32_MAX : elements.count) &&
        (!nearest || *element < nearest->element)) {
      nearest = m.program.root_of(variable.value).binding;
      nearest->element = static_cast<uint32_t>(*element);
    }
  }
  return nearest;
}

std::optional<uint64_t> distance_from(const Decorations &decorations, std::optional<Decoration> key,
                                      uint64_t number) {
  if (!key || !decorations.has(*key))
    return std::nullopt;
  return number - decorations.get(*key);
}

bool is_of_kind(Resource kind, Type pointer, Type type) {
  if (kind == Resource::storage_buffer)
    return is_buffer(pointer.storage());
  return kind == Resource::texture ? type.is_image()
                                   : type.is(Kind::sampler) || type.is(Kind::sampled_image);
}

// What the current instruction finds at an entry of a table, if it is of this kind.
std::optional<Binding> in_table(Machine &m, uint64_t entry, Resource kind) {
  const bool is_sampler = m.attrs().get(attr::table) == Table::immutable;
  if (kind != (is_sampler ? Resource::sampler : Resource::storage_buffer))
    return std::nullopt;
  const auto find_in = [&](std::optional<uint32_t> set) {
    return find_nearest(m, [&](Type pointer, Type type, const Decorations &it) {
      const Decoration key = is_sampler ? Decoration::sampler_slot : Decoration::slot;
      return is_of_kind(kind, pointer, type) && (!set || it.get(Decoration::set) == set)
                 ? distance_from(it, key, entry)
                 : std::nullopt;
    });
  };
  // Stored IR may name no set, and count the entries through all sets.
  const uint32_t set = m.attrs().get(attr::descriptor_set);
  const std::optional<Binding> found = find_in(set);
  return found || set != 0 ? found : find_in(std::nullopt);
}

// The descriptor at a byte of a set's memory. A combined sampler follows its image.
std::optional<Binding> in_set(Machine &m, uint64_t byte, Resource kind) {
  const auto is_before = [&](const Decorations &it) {
    return it.has(Decoration::offset) && it.get(Decoration::offset) <= byte &&
           it.get(Decoration::stride) != 0 &&
           it.get(Decoration::set) == m.attrs().get(attr::descriptor_set);
  };
  const Decorations *last = nullptr;
  for (const Variable &variable : m.shader.variables()) {
    const Decorations &it = variable.decorations;
    if (is_before(it) &&
        (last == nullptr || it.get(Decoration::offset) > last->get(Decoration::offset)))
      last = &it;
  }
  return find_nearest(
      m, [&](Type pointer, Type type, const Decorations &it) -> std::optional<uint64_t> {
        if (!is_before(it) || it.get(Decoration::binding) != last->get(Decoration::binding) ||
            !is_of_kind(kind, pointer, type))
          return std::nullopt;
        const uint64_t bytes = byte - it.get(Decoration::offset);
        const uint32_t part = kind == Resource::sampler && type.is(Kind::sampled_image) ? 4 : 0;
        const uint32_t stride = it.get(Decoration::stride);
        return bytes % stride == part ? std::optional(bytes / stride) : std::nullopt;
      });
}

uint32_t word_for(Machine &m, const LoadedDescriptor &descriptor) {
  std::vector<LoadedDescriptor> &all = m.loaded_descriptors;
  m.charge_budget(all.size() / 16);
  const auto index = static_cast<uint32_t>(std::ranges::find(all, descriptor) - all.begin());
  if (index == all.size())
    all.push_back(descriptor);
  return loaded_tag + index;
}

const LoadedDescriptor *loaded_as(const Machine &m, uint64_t word) {
  return word - loaded_tag < m.loaded_descriptors.size() ? &m.loaded_descriptors[word - loaded_tag]
                                                         : nullptr;
}

BoundedValue size_of(Machine &m, Lane &lane, const Binding &binding, float error) {
  const std::optional<uint64_t> size = m.environment.byte_count({Storage::storage, binding});
  if (!size)
    m.report(lane, Hazard::unbound, "no buffer is bound at " + binding.name());
  return size ? BoundedValue{std::min<uint64_t>(*size, UINT32_MAX), error} : BoundedValue{};
}

std::optional<Address> in_slot(Machine &m, Lane &lane, Storage storage, BoundedValue slot) {
  const Resource resource =
      storage == Storage::uniform ? Resource::uniform_buffer : Resource::storage_buffer;
  if (!slot.defined())
    return Address{.error = undefined};
  const Binding in_heap = {Binding::resource_heap, 0, static_cast<uint32_t>(slot.bits)};
  if (const std::optional<Binding> binding =
          m.attrs().get(attr::in_heap) ? in_heap : locate(m, {resource, false, slot.bits}))
    return Address{.region = {Storage::storage, *binding},
                   .error = slot.error,
                   .is_uniform = storage == Storage::uniform};
  m.report(lane, Hazard::out_of_bounds, "no buffer has that slot");
  return std::nullopt;
}

// An address is in physical memory unless it came from a descriptor.
Address at_global(const Machine &m, Storage storage, BoundedValue address) {
  const LoadedDescriptor *const buffer =
      storage == Storage::physical ? nullptr : loaded_as(m, address.bits >> 32);
  if (buffer == nullptr)
    return {.region = {Storage::physical}, .offset = address.bits, .error = address.error};
  return {.region = {Storage::storage, buffer->binding},
          .offset = address.bits & UINT32_MAX,
          .error = address.error,
          .is_uniform = storage == Storage::uniform};
}

// One 64-bit number, or two words.
BoundedValue whole_address(std::span<const BoundedValue> parts) {
  if (parts.size() == 1)
    return parts[0];
  return {parts[0].bits | parts[1].bits << 32, worst_error(parts.first(2))};
}

Pointer buffer_pointer(Machine &m, Lane &lane) {
  const std::span<const BoundedValue> words = m.operand(lane, 0);
  const Storage storage = m.type().storage();
  const std::optional<Address> address = words.size() == 1
                                             ? in_slot(m, lane, storage, words[0])
                                             : at_global(m, storage, whole_address(words));
  if (!address || address->error == undefined)
    return {.error = address ? undefined : 0};
  const Binding &binding = address->region.binding;
  const auto root = std::ranges::find_if(m.program.roots, [&](const Root &it) {
    return address->region.storage == Storage::physical ? it.storage == Storage::physical
           : binding.set == Binding::resource_heap
               ? &it == &m.program.roots[Program::heap_buffer_root]
               : it.storage == storage && it.binding == Binding{binding.set, binding.binding};
  });
  const bool found = root != m.program.roots.end();
  return {.root = found ? static_cast<uint32_t>(root - m.program.roots.begin()) : 0,
          .element = binding.element,
          .offset = address->offset,
          .non_uniform = words.size() != 1 || m.attrs().get(attr::non_uniform),
          .error = address->error};
}

// Fills Machine::constant_data, and returns its size.
uint64_t load_constant_data(Machine &m) {
  const Value data = constant_data_of(m.shader);
  const std::span<const BoundedValue> words =
      data ? m.program.global(data) : std::span<const BoundedValue>();
  if (m.constant_data.empty()) {
    m.charge_budget(words.size() / 4);
    for (size_t i = 0; i < words.size(); ++i)
      m.constant_data.write(4 * i, types::u32, words[i]);
  }
  return 4 * words.size();
}

std::optional<Address> at_offset(Machine &m, Lane &lane, Storage storage, BoundedValue offset) {
  Address address = {{storage}, nullptr, offset.bits, offset.error};
  uint64_t size = 0;
  if (storage == Storage::constant) {
    address.own = &m.constant_data;
    size = load_constant_data(m);
  } else if (storage == Storage::workgroup || storage == Storage::function) {
    const bool is_shared = storage == Storage::workgroup;
    address.own = is_shared ? &m.workgroup.bytes : &lane.scratch;
    size = m.shader.mode(is_shared ? Mode::shared_size : Mode::scratch_size).value_or(0);
  }
  if (address.own == nullptr || !offset.defined() || offset.bits < size)
    return address;
  m.report(lane, Hazard::out_of_bounds,
           "the offset is past the shader's shared, scratch or constant memory");
  return std::nullopt;
}

// The bytes of a scalar that exist. An access that may overrun takes no others.
uint32_t bytes_inside(Machine &m, const Address &address, Type scalar) {
  const uint64_t size =
      address.own != nullptr ? UINT64_MAX : m.environment.byte_count(address.region).value_or(0);
  return static_cast<uint32_t>(
      std::min<uint64_t>(byte_size(scalar), size - std::min(size, address.offset)));
}

// As load_scalar(), but the result is defined even if some of its bytes are not. A byte that is
// past the end, or was never written, reads as junk. One that was written keeps its bits: storing
// an undefined narrow value marks its whole word as undefined, although the other bytes are right.
BoundedValue load_with_junk(Machine &m, Lane &lane, const Address &start, Type scalar) {
  Address address = start;
  const uint32_t inside = bytes_inside(m, address, scalar);
  if (inside == byte_size(scalar)) {
    const BoundedValue whole = load_scalar(m, lane, address, scalar);
    if (whole.defined() || address.error == undefined || !scalar.is_integer())
      return whole;
  }
  const BoundedValue junk = exact(0xa5);
  BoundedValue value = {0, address.error};
  for (uint32_t i = 0; i < byte_size(scalar); ++i, ++address.offset) {
    const bool exists =
        i < inside && (address.own == nullptr || address.own->find(address.offset) != nullptr);
    const BoundedValue byte = exists ? load_scalar(m, lane, address, types::u8) : junk;
    value.bits |= byte.bits << 8 * i;
    value.error = std::max(value.error, byte.defined() ? byte.error : 0);
  }
  return value;
}

void store_inside(Machine &m, Lane &lane, const Address &start, Type scalar, BoundedValue value) {
  Address address = start;
  const uint32_t inside = bytes_inside(m, address, scalar);
  if (inside == byte_size(scalar))
    return store_scalar(m, lane, address, scalar, value);
  for (uint32_t i = 0; i < inside; ++i, ++address.offset)
    store_scalar(m, lane, address, types::u8, {value.bits >> 8 * i & 0xff, value.error});
}

// Hardware may fault on an access that is not aligned as it says. The alignment of a physical
// address is the application's affair.
void check_alignment(Machine &m, Lane &lane, const Address &address) {
  const uint32_t align = is_atomic(m.op()) ? 0 : m.attrs().get(attr::align);
  if (align != 0 && address.error == 0 && address.region.storage != Storage::physical &&
      address.offset % (uint64_t{1} << (align - 1)) != 0)
    m.stop(lane, Hazard::undefined_result, "the access is not aligned as it says");
}

std::optional<Address> address_of_access(Machine &m, Lane &lane) {
  const Storage storage = m.attrs().get(attr::storage);
  const BoundedValue first = m.operand(lane, 0)[0];
  const Op op = m.op();
  if (takes_global_address(op))
    return at_global(m, storage, whole_address(m.operand(lane, 0)));
  if (takes_offset_only(op))
    return at_offset(m, lane, storage, first);
  std::optional<Address> address = in_slot(m, lane, storage, first);
  if (address && m.observer != nullptr) {
    const bool is_marked = m.attrs().get(attr::non_uniform);
    m.observer->on_descriptor(
        m, lane,
        {address->region.binding, Resource::storage_buffer, is_marked, is_marked, address->error});
  }
  if (address && op != Op::buffer_size) {
    address->offset = m.operand(lane, 1)[0].bits;
    address->error = std::max(address->error, m.operand(lane, 1)[0].error);
  }
  return address;
}

} // namespace

std::optional<Binding> locate(Machine &m, const DescriptorName &name) {
  if (const auto binding = m.options.locate ? m.options.locate(name) : std::nullopt)
    return binding;
  if (const LoadedDescriptor *const loaded = name.is_handle ? loaded_as(m, name.number) : nullptr) {
    const Resource kind = name.resource == Resource::image ? Resource::texture : name.resource;
    return loaded->kind == kind ? std::optional(loaded->binding) : std::nullopt;
  }
  const auto [entry, is_new] = m.located.try_emplace({name.resource, name.is_handle, name.number});
  if (is_new)
    entry->second = find_nearest(m, [&](Type pointer, Type type, const Decorations &decorations) {
      return distance_from(decorations, slot_key(name.resource, pointer, type, decorations),
                           name.number);
    });
  return entry->second;
}

void run_load_descriptor(Machine &m, Lane &lane) {
  const BoundedValue where = m.operand(lane, 0)[0];
  const std::span<BoundedValue> result = m.result(lane);
  std::ranges::fill(result, BoundedValue{0, where.error});
  if (!where.defined() || (m.op() == Op::load_descriptor && result.size() == 2)) // an empty scene
    return;
  const bool is_handle = result.size() == 1;
  const auto find = m.attrs().get(attr::table) == Table::set ? in_set : in_table;
  for (const Resource kind : {Resource::texture, Resource::sampler, Resource::storage_buffer}) {
    const bool is_wanted = is_handle == (kind != Resource::storage_buffer);
    const std::optional<Binding> binding = is_wanted ? find(m, where.bits, kind) : std::nullopt;
    if (!binding)
      continue;
    if (m.observer != nullptr && m.op() == Op::load_descriptor)
      m.observer->on_descriptor(
          m, lane, {*binding, kind, true, m.attrs().get(attr::non_uniform), where.error});
    result[is_handle ? 0 : 1].bits = word_for(m, {*binding, kind});
    if (result.size() > 2)
      result[2] = size_of(m, lane, *binding, where.error);
    return;
  }
  m.report(lane, Hazard::out_of_bounds, "no descriptor lies there");
  std::ranges::fill(result, BoundedValue{});
}

void run_buffer_at(Machine &m, Lane &lane) { buffer_pointer(m, lane).to(m.result(lane)); }

void run_addressed(Machine &m, Lane &lane) {
  if (payloads.has(m.attrs().get(attr::storage)))
    return run_payload_access(m, lane);
  const std::span<BoundedValue> result = m.result(lane);
  std::optional<Address> address = address_of_access(m, lane);
  std::ranges::fill(result, BoundedValue{});
  if (!address && m.shader.is(m.current, Trait::writes))
    m.note_stray_store(lane);
  if (!address)
    return;
  const Op op = m.op();
  if (op == Op::buffer_size) {
    if (address->error != undefined)
      result[0] = size_of(m, lane, address->region.binding, address->error);
    return;
  }
  check_alignment(m, lane, *address);
  const uint32_t data = takes_buffer_slot(op) ? 2 : 1; // the first operand after the address
  const Type type = m.operand_count() > data ? m.operand_type(data) : m.type();
  const Type scalar = type.component();
  const bool overruns =
      m.attrs().get(attr::may_overrun) &&
      ((address->offset == 0 && is_load(op)) || bytes_inside(m, *address, scalar) != 0);
  const auto load_one = overruns ? load_with_junk : load_scalar;
  if (is_atomic(op)) {
    const BoundedValue old = m.type() ? load_one(m, lane, *address, scalar) : BoundedValue{};
    if (m.attrs().get(attr::atomic) != Atomic::load)
      (overruns ? store_inside : store_scalar)(m, lane, *address, scalar,
                                               atomic_update(m, lane, scalar, old, data));
    return void(std::ranges::fill(result, lane.helper ? BoundedValue{} : old));
  }
  for (uint32_t i = 0; i < type.components(); ++i, address->offset += byte_size(scalar)) {
    if (m.type())
      result[i] = load_one(m, lane, *address, scalar);
    else
      store_scalar(m, lane, *address, scalar, m.operand(lane, data)[i]);
  }
}

} // namespace weft::eval
