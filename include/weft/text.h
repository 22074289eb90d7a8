// Single types, scalars and instructions as the IR's text form spells them. These are for messages
// and for a program's own file formats. weft/ir.h prints and parses whole shaders.
#pragma once

#include <weft/shader.h>

#include <string>
#include <vector>

namespace weft {

// Such as "f32x4" or "array<u32, 8>". An invalid type is given as a number.
WEFT_API std::string type_name(const Shader &shader, Type type);
// The scalar type with this name, such as "u8" or "bool".
WEFT_API std::optional<Type> scalar_type_named(std::string_view name);

// The bits of a literal of the scalar `type`: "true", "-3", "1.5", or a number's bits after "0x".
// Gives none if `word` is not a literal of that type, or is out of its range.
WEFT_API std::optional<uint64_t> scalar_bits(Type type, std::string_view word);

// Each instruction as print() shows it, without its indentation, indexed by Value::id. Throws Error
// where print() does.
WEFT_API std::vector<std::string> print_instructions(const Shader &shader);

} // namespace weft
