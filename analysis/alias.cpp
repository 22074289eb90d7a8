// Alias analysis by comparing addresses. It keeps no state, and follows no pointer through memory.
//
// Accesses to different kinds of memory never alias. Two chains of derefs are compared step by step
// from their variable. Two explicit addresses are each split into a base and a constant, and with
// one base their ranges of bytes decide.
#include <weft/alias.h>
#include <weft/numbers.h>
#include <weft/pointers.h>
#include <weft/resources.h>
#include <weft/type_layout.h>

namespace weft {

namespace {

// Buffers and images may be bound to the same memory.
constexpr Set<Memory> device_memory(Memory::buffer, Memory::image);

bool is_restrict(const Shader &shader, Value variable) {
  return shader.variable(variable).decorations.has(Qualifier::restrict_);
}

// Whether two different variables of one kind of memory can overlap.
bool may_overlap(const Shader &shader, Value a, Value b) {
  if (is_resource(shader, shader.variable(a)) || is_resource(shader, shader.variable(b)))
    return !is_restrict(shader, a) && !is_restrict(shader, b);
  // Blocks in shared memory lie over one another, and so do blocks of push constants.
  const auto is_overlaid = [&](Value variable) {
    return has_stated_layout(shader, variable) ||
           shader.type(variable).storage() == Storage::push_constant;
  };
  // Descriptor heaps hold any number of buffers.
  const auto is_heap = [&](Value variable) {
    return shader.type(variable).storage() == Storage::descriptor;
  };
  return (is_overlaid(a) && is_overlaid(b)) || is_heap(a) || is_heap(b);
}

// The variable that has the constant slot of a buffer access, or none.
Value variable_in_slot(const Shader &shader, Value access) {
  const std::optional<uint64_t> slot = shader.constant_bits(shader.operand(access, 0));
  if (!slot || shader.get(access, attr::in_heap))
    return {};
  shader.charge_budget(shader.variables().size());
  Value found;
  for (const Variable &variable : shader.variables()) {
    const Type pointer = shader.type(variable.value);
    const Decorations &decorations = variable.decorations;
    if (pointer.storage() != shader.get(access, attr::storage) ||
        !decorations.has(Decoration::slot) ||
        *slot - decorations.get(Decoration::slot) >=
            descriptor_count(shader, shader.pointee(pointer)))
      continue;
    if (found) // several variables share the binding
      return {};
    found = variable.value;
  }
  return found;
}

// The variable that an access stays within, or none where that cannot be seen.
Value variable_of(const Shader &shader, Value access) {
  const OpMemory memory = shader.info(shader.op(access)).memory;
  if (memory == OpMemory::pointer || memory == OpMemory::image)
    return find_variable(shader, shader.operand(access, 0));
  return takes_buffer_slot(shader.op(access)) ? variable_in_slot(shader, access) : Value{};
}

// ---- Pointers ----

uint32_t depth_of(const Shader &shader, Value pointer) {
  uint32_t depth = 0;
  for (; selects_part(shader.op(pointer)); pointer = shader.operand(pointer, 0))
    ++depth;
  return depth;
}

// Compares the parts that two derefs choose from equal wholes.
Alias compare_steps(const Shader &shader, Value a, Value b) {
  if (shader.op(a) == Op::deref_member)
    return shader.get(a, attr::index) == shader.get(b, attr::index) ? Alias::must : Alias::no;
  const Value i = shader.operand(a, 1);
  const Value j = shader.operand(b, 1);
  if (i == j)
    return Alias::must;
  if (!shader.constant_bits(i) || !shader.constant_bits(j))
    return Alias::may;
  return shader.constant_bits(i) == shader.constant_bits(j) ? Alias::must : Alias::no;
}

Alias compare_pointers(const Shader &shader, Value a, Value b) {
  if (deref_root(shader, a) != deref_root(shader, b))
    return Alias::may;
  uint32_t depth_a = depth_of(shader, a);
  uint32_t depth_b = depth_of(shader, b);
  Alias result = depth_a == depth_b ? Alias::must : Alias::may;
  for (; depth_a > depth_b; --depth_a)
    a = shader.operand(a, 0);
  for (; depth_b > depth_a; --depth_b)
    b = shader.operand(b, 0);
  for (; a != b; a = shader.operand(a, 0), b = shader.operand(b, 0)) {
    const Alias step = compare_steps(shader, a, b);
    // Two descriptors of an array may describe overlapping ranges of one buffer.
    if (step != Alias::must && points_at_buffers(shader, shader.type(a)))
      return Alias::may;
    if (step == Alias::no || (step == Alias::may && result == Alias::must))
      result = step;
  }
  return result;
}

// ---- Explicit addresses ----

// The `size` bytes at buffer + base + offset, where the sum of the last two has `width` bits.
struct Bytes {
  Value buffer = {};
  Value base = {};
  uint64_t offset = 0;
  uint32_t width = 0;
  uint64_t size = 0;
};

Value without_bitcast(const Shader &shader, Value v) {
  return shader.op(v) == Op::bitcast ? shader.operand(v, 0) : v;
}

// Lowering adds the constant part of an address last.
Bytes split_sum(const Shader &shader, Value buffer, Value sum) {
  Bytes bytes{.buffer = buffer, .base = sum, .width = shader.type(sum).width()};
  if (const std::optional<uint64_t> constant = shader.constant_bits(sum)) {
    bytes.base = {};
    bytes.offset = *constant;
  } else if (shader.op(sum) == Op::iadd && shader.constant_bits(shader.operand(sum, 1))) {
    bytes.base = shader.operand(sum, 0);
    bytes.offset = *shader.constant_bits(shader.operand(sum, 1));
  }
  bytes.base = without_bitcast(shader, bytes.base);
  return bytes;
}

Bytes bytes_of(const Shader &shader, Value access) {
  const Op op = shader.op(access);
  const Value first = shader.operand(access, 0);
  Bytes bytes;
  if (takes_buffer_slot(op)) {
    bytes = split_sum(shader, first, shader.operand(access, 1));
  } else if (shader.type(first).is_vector()) { // two words
    bytes = {.buffer = first, .width = 64};
  } else if (takes_global_address(op) && shader.op(first) == Op::iadd &&
             shader.op(shader.operand(first, 1)) == Op::u2u) { // a descriptor's address + an offset
    bytes =
        split_sum(shader, shader.operand(first, 0), shader.operand(shader.operand(first, 1), 0));
  } else {
    bytes = split_sum(shader, {}, first);
  }
  const Operands operands = shader.operands(access);
  const Type data =
      shader.type(access) ? shader.type(access) : shader.type(operands[operands.size() - 1]);
  bytes.size = uint64_t{data.components()} * component_bytes(data);
  return bytes;
}

Alias compare_bytes(const Bytes &a, const Bytes &b) {
  if (a.buffer != b.buffer || a.base != b.base || a.width != b.width)
    return Alias::may;
  const uint64_t mask = width_mask(a.width);
  const uint64_t forward = (b.offset - a.offset) & mask;
  if (forward == 0 && a.size == b.size)
    return Alias::must;
  return forward >= a.size && (-forward & mask) >= b.size ? Alias::no : Alias::may;
}

// ---- Inputs and outputs ----

bool names_builtin(Op op) {
  return op == Op::load_system_value || op == Op::interpolate_system_value ||
         op == Op::load_builtin_output || op == Op::store_builtin_output;
}

Alias compare_io(const Shader &shader, Value a, Value b) {
  if (names_builtin(shader.op(a)) != names_builtin(shader.op(b)))
    return Alias::no;
  if (names_builtin(shader.op(a)))
    return shader.get(a, attr::builtin) == shader.get(b, attr::builtin) ? Alias::may : Alias::no;
  const auto ends_before = [&](Value first, Value second) {
    return shader.get(first, attr::location) + shader.get(first, attr::locations) <=
           shader.get(second, attr::location);
  };
  return ends_before(a, b) || ends_before(b, a) ? Alias::no : Alias::may;
}

Set<Memory> memory_touched(const Shader &shader, Value v) {
  return memory_read(shader, v) | memory_written(shader, v);
}

// A cooperative matrix reaches past the pointee, by rows of its stride.
bool covers_just_pointee(Op op) { return op == Op::load || op == Op::store || op == Op::atomic; }

} // namespace

Alias alias(const Shader &shader, Value a, Value b) {
  const Set<Memory> memory_a = memory_touched(shader, a);
  const Set<Memory> memory_b = memory_touched(shader, b);
  if (!memory_a.has_any(memory_b) &&
      !(memory_a.has_any(device_memory) && memory_b.has_any(device_memory)))
    return Alias::no;
  if (orders_memory(shader, a) || orders_memory(shader, b))
    return Alias::may;

  const Value variable_a = variable_of(shader, a);
  const Value variable_b = variable_of(shader, b);
  if (variable_a && variable_b && variable_a != variable_b)
    return may_overlap(shader, variable_a, variable_b) ? Alias::may : Alias::no;

  const Op op_a = shader.op(a);
  const Op op_b = shader.op(b);
  if (covers_just_pointee(op_a) && covers_just_pointee(op_b))
    return compare_pointers(shader, shader.operand(a, 0), shader.operand(b, 0));
  if (op_info(op_a).memory == OpMemory::address && op_info(op_b).memory == OpMemory::address &&
      shader.get(a, attr::storage) == shader.get(b, attr::storage) &&
      shader.get(a, attr::in_heap) == shader.get(b, attr::in_heap))
    return compare_bytes(bytes_of(shader, a), bytes_of(shader, b));
  if (is_in(op_a, OpFamily::io) && is_in(op_b, OpFamily::io))
    return compare_io(shader, a, b);
  return Alias::may;
}

} // namespace weft
