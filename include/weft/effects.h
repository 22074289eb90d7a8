// What an instruction reads and writes, and so what a pass may do with it.
//
// The answers come from the op table and from the instruction itself. They are the same for an
// access through a pointer and for what lower_memory() or lower_interface() makes of it, except
// that can_speculate() knows the bounds of an input's array only before. weft/alias.h compares two
// accesses.
#pragma once

#include <weft/op_properties.h>
#include <weft/shader.h>

namespace weft {

// clang-format off
WEFT_NAMED_ENUM(Memory,
  constant,     // nothing writes it while the shader runs: inputs, uniforms, sampled images
  local,        // locals, private variables and scratch memory
  output,
  buffer,       // storage buffers, also behind a physical pointer
  image,        // storage images and storage texel buffers
  workgroup,
  task_payload,
  ray_data,     // payloads, callable data and hit attributes
  state         // all else: which lanes are active or helpers, the framebuffer, clocks
);
// clang-format on

WEFT_API Memory memory_of(Storage storage);

// Whether other accesses may not move across `v`, wherever they lie. That holds for a barrier, an
// atomic that acquires or releases, `demote`, a call and a driver's intrinsic with effects.
WEFT_API bool orders_memory(const Shader &shader, Value v);

// An instruction that orders memory counts as accessing all of it.
WEFT_API Set<Memory> memory_read(const Shader &shader, Value v);
WEFT_API Set<Memory> memory_written(const Shader &shader, Value v);

// The flags of a load, a store, an atomic or an image intrinsic, with those that its memory is
// declared to have. None for any other instruction.
WEFT_API Set<Access> access_flags(const Shader &shader, Value v);

inline bool is_volatile(const Shader &shader, Value v) {
  return access_flags(shader, v).has(Access::volatile_);
}

// Whether `v` is a load that may find what another invocation has written in the meantime.
WEFT_API bool may_see_other_invocations(const Shader &shader, Value v);

// The next four are for instructions that are not structure. Each implies the one before it.

// Whether `v` can be removed when its result is unused.
inline bool can_remove(const Shader &shader, Value v) {
  const Set<Trait> traits = shader.traits(v);
  return !traits.has(Trait::writes) && !(traits.has(Trait::reads) && is_volatile(shader, v));
}

// Whether an earlier, equal instruction can stand for `v`, whatever lies between them. If `v` is
// convergent, the two must also be in the same region.
WEFT_API bool can_merge(const Shader &shader, Value v);

// Whether `v` can move past any other instruction, and to any region that runs only when its own
// does.
inline bool can_reorder(const Shader &shader, Value v) {
  return shader.is(v, Trait::alu) || (!shader.is(v, Trait::convergent) && can_merge(shader, v));
}

// Whether `v` can also run where it did not before, as when it moves out of an `if` or a loop. An
// integer division, arithmetic that promises not to wrap and most accesses cannot, since their
// guard may be what keeps them from undefined behaviour.
WEFT_API bool can_speculate(const Shader &shader, Value v);

// Whether `v` has a flag that makes overflow undefined behaviour. Without it, `v` can be
// speculated.
WEFT_API bool promises_no_wrap(const Shader &shader, Value v);

namespace detail {
WEFT_API bool controls_allow(const Shader &shader, Value v, Set<FastMath> flags,
                             Set<FastMath> freedoms);
}

// Whether `exact`, the fast-math flags and the shader's float controls leave the ALU instruction
// `v` these freedoms.
inline bool allows_fast_math(const Shader &shader, Value v, Set<FastMath> freedoms) {
  const Attrs attrs = has_float_controls(shader.op(v)) ? shader.attrs(v) : Attrs{};
  const Set<FastMath> flags = attrs.get(attr::fast_math);
  return !attrs.get(attr::exact) && ((flags.empty() && !shader.has_float_modes()) ||
                                     detail::controls_allow(shader, v, flags, freedoms));
}

} // namespace weft
