// Checks one instruction's types and attributes, for the verifier and the reader alike.
#pragma once

#include <weft/shader.h>

#include <array>

namespace weft {

using TypeCheck = void (*)(const Shader &shader, Value v);
extern const std::array<TypeCheck, op_number_limit> type_checks;

// Throws Error if `v` breaks its op's signature or rule. Its operands must be settled, and values
// with valid types, and its own type must be valid.
inline void check_types(const Shader &shader, Value v) {
  type_checks[static_cast<size_t>(shader.op(v)) % op_number_limit](shader, v);
}

// Throws Error unless `arguments` match the params that follow `opener`.
void check_arguments(const Shader &shader, Operands arguments, Value opener);

// Whether a value can have this type. Descriptors and unsized things are reached only by pointer.
inline bool is_value_type(const Shader &shader, Type type) {
  if (type.is_in_table())
    return !shader.info(type).unsized && !shader.info(type).opaque;
  return type && (!type.is_opaque() || type.is(Kind::acceleration_structure));
}

// The element of an array, or of arrays of arrays. Any other type stays.
inline Type without_arrays(const Shader &shader, Type type) {
  while (type.is(Kind::array))
    type = shader.info(type).element;
  return type;
}

// Whether a texture or image instruction reads an input attachment, also once that is a fetch.
inline bool is_attachment(Attrs attrs) {
  return attrs.get(attr::dim) == Dim::subpass || attrs.get(attr::retyped) >= Retyped::subpass;
}

// Nothing can write this memory while the shader runs.
constexpr bool is_read_only(Storage storage) {
  return Set<Storage>(Storage::input, Storage::descriptor, Storage::uniform, Storage::push_constant,
                      Storage::shader_record)
      .has(storage);
}

// The rules in ir/typing_texture.cpp. Each returns what is wrong, or null.
const char *texture_fault(const Shader &shader, Value v);
const char *image_fault(const Shader &shader, Value v);
const char *atomic_fault(const Shader &shader, Value v, Operands data, Type memory);

} // namespace weft
