// Alias analysis by comparing addresses. It keeps no state, and follows no pointer through memory.
//
// Accesses to different kinds of memory never alias. Two chains of derefs are compared step by step
// from their variable. Two explicit addresses are each split into a base and a constant, and with
// one base their ranges of bytes decide.
#include <weft/alias.h>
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
  if (op_info(op_a).memory == OpMemory::address && op_info(op_b).memory == OpMemory::address)
    return compare_bytes(accessed_bytes(shader, a), accessed_bytes(shader, b));
  if (is_in(op_a, OpFamily::io) && is_in(op_b, OpFamily::io))
    return compare_io(shader, a, b);
  return Alias::may;
}

} // namespace weft
