// Where the interpreter expects a shader's inputs and puts its outputs. A caller of eval::run()
// uses these to fill in Inputs, and to read Outputs, by the shader's variables and types.
#pragma once

#include <weft/eval.h>

namespace weft::eval {

// One scalar of an input, an output or a payload.
struct IoScalar {
  IoSlot slot;
  Type type;
  Set<Qualifier> qualifiers = {}; // of its variable, and of the members around it
};

// The variable's scalars in order, placed by Vulkan's "Location and Component Assignment". Too many
// are ErrorKind::limit, and a type that cannot pass between stages is ErrorKind::unsupported.
WEFT_API Result<std::vector<IoScalar>> io_scalars(const Shader &shader, const Variable &variable);

// The binding of a descriptor variable's first element.
WEFT_API Binding binding_of(const Variable &variable);

// The innermost element type of an array of arrays, and how many elements there are in all. The
// count is 0 for a runtime array. A type that is not an array is its own single element.
struct Elements {
  Type type;
  uint64_t count = 1;
};
WEFT_API Elements elements_of(const Shader &shader, Type type);

// The invocations in a workgroup or a patch, at most 2^32 - 1. It is 1 for the other stages.
WEFT_API uint64_t workgroup_lanes(const Shader &shader);

// The bytes that a scalar takes in a buffer. A boolean takes a word.
constexpr uint32_t byte_size(Type scalar) { return scalar.is_bool() ? 4 : scalar.width() / 8; }

// Where a value lies in memory with an explicit layout. The default is the start of a buffer.
struct BufferPosition {
  uint64_t offset = 0; // in bytes
  // From the decorations of the innermost struct member around the value.
  uint32_t matrix_stride = 0;
  bool row_major = false;
};

// Moves `position` from a value of type `whole` to its member, element, column or component
// `index`.
WEFT_API void step_into(const Shader &shader, BufferPosition &position, Type whole, uint64_t index);

} // namespace weft::eval
