// The whole IR: shaders, the builder, the verifier, comparison, and the two stored forms.
#pragma once

#include <weft/builder.h>
#include <weft/shader.h>
#include <weft/texture.h>

namespace weft {

// Checks structure, scopes and types. Passes may assume what it accepts, and must keep it so.
WEFT_API Result<> verify(const Shader &shader);

// Structural: names, source lines and the numbering of values play no part.
WEFT_API bool equal(const Shader &a, const Shader &b);
WEFT_API uint64_t hash(const Shader &shader);

// The text form. What parse() returns has been verified.
// Throws Error where the text would be over one and a half times Limits::module_bytes.
WEFT_API std::string print(const Shader &shader);
WEFT_API Result<Shader> parse(Context &context, std::string_view text);
WEFT_API bool is_ir_text(std::string_view text);

// The binary form: deterministic, versioned and checksummed. What decode() returns has been
// verified.
WEFT_API Result<Vec<uint8_t>> encode(const Shader &shader);
WEFT_API Result<Shader> decode(Context &context, std::span<const uint8_t> bytes);
WEFT_API bool is_ir_binary(std::span<const uint8_t> bytes);

} // namespace weft
