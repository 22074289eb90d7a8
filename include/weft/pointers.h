// What can be told from a pointer and the chain of derefs that leads to it.
#pragma once

#include <weft/op_properties.h>
#include <weft/shader.h>

#include <algorithm>

namespace weft {

// Whether only this invocation can see the memory.
constexpr bool is_local(Storage storage) {
  return storage == Storage::function || storage == Storage::private_;
}
// False for a type that is no pointer.
constexpr bool is_local(Type pointer) { return is_local(pointer.storage()); }

inline bool has_locals(const Shader &shader) {
  return std::ranges::any_of(shader.variables(),
                             [&](const Variable &it) { return is_local(shader.type(it.value)); });
}

// Nothing can write this memory while the shader runs.
constexpr bool is_read_only(Storage storage) {
  return Set<Storage>(Storage::input, Storage::descriptor, Storage::uniform, Storage::push_constant,
                      Storage::shader_record, Storage::constant)
      .has(storage);
}

// The memory in which one shader hands data to another. Its types have no stated layout.
inline constexpr Set<Storage> payloads(Storage::task_payload, Storage::ray_payload,
                                       Storage::incoming_ray_payload, Storage::hit_attribute,
                                       Storage::callable_data, Storage::incoming_callable_data,
                                       Storage::hit_object_attribute);

// Whether the push constants lie in banks. They are then reached through their variables.
inline bool has_push_constant_banks(const Shader &shader) {
  return std::ranges::any_of(shader.variables(), [](const Variable &it) {
    return it.decorations.present().has_any({Decoration::bank, Decoration::bank_offset});
  });
}

// The length that an array behind a physical pointer has, where nothing gives its memory an end.
constexpr uint32_t unbounded_length(uint32_t stride) { return INT32_MAX / std::max(stride, 1U); }

// The array of words that is the shader's constant data, or none.
inline Value constant_data_of(const Shader &shader) {
  for (const Variable &variable : shader.variables()) {
    if (shader.type(variable.value).storage() == Storage::constant)
      return variable.initializer;
  }
  return {};
}

constexpr bool selects_part(Op op) { return op == Op::deref_member || op == Op::deref_element; }

// The pointer that a chain of members and elements starts at. The depth of types bounds the steps.
inline Value deref_root(const Shader &shader, Value pointer) {
  while (selects_part(shader.op(pointer)))
    pointer = shader.operand(pointer, 0);
  return pointer;
}

// The variable that a chain of derefs starts at, or none where that cannot be seen. The walk is
// charged to the work budget, since nothing else bounds a chain of steps and casts.
inline Value find_variable(const Shader &shader, Value pointer) {
  size_t steps = 0;
  for (; shader.is(pointer, Trait::deref); ++steps)
    pointer = shader.operand(pointer, 0);
  shader.charge_budget(steps);
  return shader.op(pointer) == Op::variable ? pointer : Value{};
}

// The memory of the buffers that descriptors name.
constexpr bool is_buffer(Storage storage) {
  return storage == Storage::uniform || storage == Storage::storage;
}

// Whether `type` is a whole buffer or an array of them, so that an index chooses a descriptor.
inline bool holds_buffers(const Shader &shader, Storage storage, Type type) {
  if (!is_buffer(storage))
    return false;
  const Type inner = shader.without_arrays(type);
  return inner.is(Kind::struct_) && shader.info(inner).block;
}

inline bool points_at_buffers(const Shader &shader, Type pointer) {
  return holds_buffers(shader, pointer.storage(), shader.pointee(pointer));
}

// Whether the op reads or writes what its first operand points at, and has `access` to say how.
constexpr bool accesses_through_pointer(Op op) {
  return op == Op::load || op == Op::store || op == Op::atomic || is_cooperative_access(op);
}

// The flags that restrict how a compiler may order and cache accesses.
inline constexpr Set<Access> ordering_access(Access::coherent, Access::volatile_);

// The qualifiers of the variable, or of the member, that this pointer itself names.
inline Set<Qualifier> own_qualifiers(const Shader &shader, Value pointer) {
  if (shader.op(pointer) == Op::variable)
    return shader.variable(pointer).decorations.qualifiers;
  if (shader.op(pointer) != Op::deref_member)
    return {};
  const Type structure = shader.pointee(shader.type(shader.operand(pointer, 0)));
  return shader.members(structure)[shader.get(pointer, attr::index)].decorations.qualifiers;
}

inline Set<Access> own_access(const Shader &shader, Value pointer) {
  return shader.op(pointer) == Op::deref_buffer ? shader.get(pointer, attr::access)
                                                : access_of(own_qualifiers(shader, pointer));
}

// The qualifiers of each member on the way to the pointee, and of the variable if it is known.
inline Set<Qualifier> declared_qualifiers(const Shader &shader, Value pointer) {
  Set<Qualifier> all = own_qualifiers(shader, pointer);
  while (selects_part(shader.op(pointer))) {
    pointer = shader.operand(pointer, 0);
    all |= own_qualifiers(shader, pointer);
  }
  return all;
}

// What an access through a pointer says of itself, and what its memory is declared to be.
inline Set<Access> effective_access(const Shader &shader, Value access) {
  Value pointer = shader.operand(access, 0);
  Set<Access> all = shader.get(access, attr::access) | own_access(shader, pointer);
  while (selects_part(shader.op(pointer)) || shader.op(pointer) == Op::deref_cast) {
    pointer = shader.operand(pointer, 0);
    all |= own_access(shader, pointer);
  }
  return all;
}

// The variable behind each pointer, and which variables escape. Holds until the shader changes.
class WEFT_API PointerRoots {
public:
  explicit PointerRoots(const Shader &shader);

  Value root(Value pointer) const { return roots_[pointer]; }
  // Whether it is reached by anything but members, elements, and loads and stores of plain values.
  bool escapes(Value variable) const { return escapes_[variable]; }

private:
  ValueMap<Value> roots_;
  ValueMap<bool> escapes_;
};

} // namespace weft
