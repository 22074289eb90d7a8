// Works out an instruction's effects from the `memory` column of the op table.
#include <weft/effects.h>
#include <weft/numbers.h>
#include <weft/pointers.h>

namespace weft {

namespace {

constexpr Set<Memory> all_memory((uint64_t{1} << count_of<Memory>)-1);

// These change while the shader runs, and older modules do not declare them volatile.
bool is_changing(std::optional<BuiltIn> builtin) {
  return builtin == BuiltIn::helper_invocation || builtin == BuiltIn::ray_tmax ||
         builtin == BuiltIn::hit_t;
}

Memory memory_behind(const Shader &shader, Value pointer) {
  const Storage storage = shader.type(pointer).storage();
  if (storage != Storage::input)
    return memory_of(storage);
  const Value root = deref_root(shader, pointer);
  const bool is_constant =
      shader.op(root) == Op::variable && !is_changing(shader.variable(root).decorations.builtin());
  return is_constant ? Memory::constant : Memory::state;
}

Set<Memory> memory_accessed(const Shader &shader, Value v) {
  switch (shader.info(shader.op(v)).memory) {
  case OpMemory::none:
    return {};
  case OpMemory::pointer:
    return memory_behind(shader, shader.operand(v, 0));
  case OpMemory::address:
    return memory_of(shader.get(v, attr::storage));
  case OpMemory::constant:
    return Memory::constant;
  case OpMemory::image:
    return Memory::image;
  case OpMemory::input:
    return shader.op(v) == Op::load_system_value && is_changing(shader.get(v, attr::builtin))
               ? Memory::state
               : Memory::constant;
  case OpMemory::output:
    return Memory::output;
  case OpMemory::state:
    return Memory::state;
  case OpMemory::any:
    break;
  }
  return all_memory;
}

// The common case of can_merge(), which most loads leave at its first test.
bool loads_constant(const Shader &shader, Value load) {
  const Value pointer = shader.operand(load, 0);
  return is_read_only(shader.type(pointer).storage()) &&
         memory_behind(shader, pointer) == Memory::constant &&
         !effective_access(shader, load).has(Access::volatile_);
}

// Whether every component of the divisor is a constant other than 0 and -1.
bool is_safe_divisor(const Shader &shader, Value divisor) {
  const Type type = shader.type(divisor);
  for (uint32_t i = 0; i < type.components(); ++i) {
    const uint64_t bits = shader.constant_bits(divisor, i).value_or(0);
    if (bits == 0 || bits == width_mask(type.width()))
      return false;
  }
  return true;
}

// Whether constant indices, all in bounds, lead from a variable to the pointee.
bool is_fixed_place(const Shader &shader, Value pointer) {
  for (; selects_part(shader.op(pointer)); pointer = shader.operand(pointer, 0)) {
    if (shader.op(pointer) == Op::deref_member)
      continue;
    const Type whole = shader.pointee(shader.type(shader.operand(pointer, 0)));
    const std::optional<uint64_t> index = shader.constant_bits(shader.operand(pointer, 1));
    if (!index || *index >= shader.child_count(whole))
      return false;
  }
  return shader.op(pointer) == Op::variable;
}

// Whether the float controls let arithmetic on `type` take `freedoms`. `flags` are the
// instruction's own, which override the shader's defaults.
bool allows(const Shader &shader, Type type, Set<FastMath> flags, Set<FastMath> freedoms) {
  if (!type.is_float())
    return true;
  for (const Mode mode : {Mode::denorm_preserve, Mode::denorm_flush_to_zero, Mode::rounding_rte,
                          Mode::rounding_rtz, Mode::signed_zero_inf_nan_preserve}) {
    if (shader.has_float_control(mode, type.width()))
      return false;
  }
  constexpr std::pair<Type, Mode> defaults[] = {{types::f16, Mode::fast_math_16},
                                                {types::f32, Mode::fast_math_32},
                                                {types::f64, Mode::fast_math_64}};
  // Once a shader gives a default for any type, a type without one has no freedom.
  if (flags.empty()) {
    for (const auto &[scalar, mode] : defaults) {
      if (const std::optional<uint32_t> given = shader.mode(mode))
        flags |= Set<FastMath>(scalar == type.component() ? *given : 0) | FastMath::given;
    }
  }
  return flags.empty() || freedoms.without(flags).empty();
}

} // namespace

Memory memory_of(Storage storage) {
  if (is_read_only(storage))
    return Memory::constant;
  switch (storage) {
  case Storage::function:
  case Storage::private_:
    return Memory::local;
  case Storage::output:
    return Memory::output;
  case Storage::storage:
  case Storage::physical:
    return Memory::buffer;
  case Storage::workgroup:
    return Memory::workgroup;
  case Storage::task_payload:
  case Storage::node_payload:
    return Memory::task_payload;
  case Storage::ray_payload:
  case Storage::incoming_ray_payload:
  case Storage::hit_attribute:
  case Storage::callable_data:
  case Storage::incoming_callable_data:
  case Storage::hit_object_attribute:
    return Memory::ray_data;
  default:
    return Memory::state;
  }
}

bool orders_memory(const Shader &shader, Value v) {
  if (is_atomic(shader.op(v)))
    return (shader.get(v, attr::semantics) | shader.get(v, attr::unequal_semantics))
        .has_any({Semantics::acquire, Semantics::release});
  return shader.info(shader.op(v)).memory == OpMemory::any;
}

Set<Memory> memory_read(const Shader &shader, Value v) {
  if (orders_memory(shader, v))
    return all_memory;
  return shader.is(v, Trait::store) ? Set<Memory>() : memory_accessed(shader, v);
}

Set<Memory> memory_written(const Shader &shader, Value v) {
  if (!shader.is(v, Trait::writes))
    return {};
  return (orders_memory(shader, v) ? all_memory : memory_accessed(shader, v))
      .without(Memory::constant);
}

Set<Access> access_flags(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  if (accesses_through_pointer(op) || is_image_op(op) || op_info(op).memory == OpMemory::image)
    return effective_access(shader, v);
  if (op_info(op).memory == OpMemory::address)
    return shader.get(v, attr::access);
  return is_in(op, OpFamily::io) ? access_of(shader.get(v, attr::qualifiers)) : Set<Access>();
}

bool may_see_other_invocations(const Shader &shader, Value v) {
  if (!shader.is(v, Trait::load))
    return false;
  const Set<Memory> memory = memory_accessed(shader, v);
  if (memory == Memory::local)
    return false;
  return memory.has_any({Memory::workgroup, Memory::task_payload}) ||
         shader.get(v, attr::scope) != Scope::none ||
         access_flags(shader, v).has_any({Access::coherent, Access::non_private});
}

bool can_merge(const Shader &shader, Value v) {
  const Set<Trait> traits = shader.traits(v);
  if (traits.has(Trait::writes))
    return false;
  if (shader.op(v) == Op::load)
    return loads_constant(shader, v);
  if (traits.has(Trait::reads))
    return memory_accessed(shader, v) == Memory::constant && !is_volatile(shader, v);
  // A residency code stays directly after its instruction.
  return shader.op(v) != Op::residency &&
         !(traits.has(Trait::texture) && shader.get(v, attr::sparse));
}

bool promises_no_wrap(const Shader &shader, Value v) {
  const Op op = shader.op(v);
  const bool has_flags =
      op == Op::iadd || op == Op::isub || op == Op::imul || op == Op::ineg || op == Op::shl;
  return has_flags &&
         (shader.get(v, attr::no_signed_wrap) || shader.get(v, attr::no_unsigned_wrap));
}

bool can_speculate(const Shader &shader, Value v) {
  if (is_in(shader.op(v), OpFamily::arithmetic, OpFamily::logic))
    return !promises_no_wrap(shader, v);
  if (!can_reorder(shader, v))
    return false;
  const Op op = shader.op(v);
  if (is_in(op, OpFamily::division))
    return is_safe_divisor(shader, shader.operand(v, 1));
  if (op == Op::extract_dynamic || op == Op::insert_dynamic)
    return false;
  if (shader.is(v, Trait::alu) || shader.is(v, Trait::deref) || is_mask_op(op))
    return !promises_no_wrap(shader, v);
  // A descriptor may be unbound, and a push constant outside the pipeline's ranges, as long as
  // nothing reads it. An input is always there.
  if (op == Op::load) {
    const Value pointer = shader.operand(v, 0);
    return shader.type(pointer).storage() == Storage::input && is_fixed_place(shader, pointer);
  }
  return (op == Op::load_input || op == Op::load_system_value) && shader.operands(v).size() == 1 &&
         shader.constant_bits(shader.operand(v, 0)) == 0;
}

bool detail::controls_allow(const Shader &shader, Value v, Set<FastMath> flags,
                            Set<FastMath> freedoms) {
  return allows(shader, shader.type(v), flags, freedoms) &&
         allows(shader, shader.type(shader.operand(v, 0)), flags, freedoms);
}

} // namespace weft
