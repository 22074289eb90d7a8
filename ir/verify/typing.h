// Checks one instruction's types and attributes, for the verifier and the reader alike.
#pragma once

#include <weft/shader.h>

#include <array>

namespace weft {

using TypeCheck = void (*)(const Shader &shader, Value v);
extern const std::array<TypeCheck, op_number_limit> type_checks;

// Throws Error if `v` breaks its op's signature or rule. Its operands must be resolved, and values
// with valid types, and its own type must be valid.
inline void check_types(const Shader &shader, Value v) {
  type_checks[static_cast<size_t>(shader.op(v)) % op_number_limit](shader, v);
}

// Throws Error unless `arguments` match the params that follow `opener`.
void check_arguments(const Shader &shader, Operands arguments, Value opener);

// A rule returns what is wrong, or null.
inline const char *require(bool holds, const char *rule) { return holds ? nullptr : rule; }

// The rules in ir/verify/typing_vendor.cpp.
const char *cooperative_fault(const Shader &shader, Value v);
const char *filter_fault(const Shader &shader, Value v);
const char *tensor_fault(const Shader &shader, Value v);
const char *graph_fault(const Shader &shader, Value v);
const char *work_graph_fault(const Shader &shader, Value v);

// The rules in ir/verify/typing_texture.cpp.
const char *texture_fault(const Shader &shader, Value v);
const char *image_fault(const Shader &shader, Value v);
const char *atomic_fault(const Shader &shader, Value v, Operands data, Type memory);

} // namespace weft
