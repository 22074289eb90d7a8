// The stored forms' two steps, apart: tests need IR that the verifier refuses.
#pragma once

#include <weft/shader.h>

namespace weft {

Result<Shader> parse_unverified(Context &context, std::string_view text);
Result<Shader> decode_unverified(Context &context, std::span<const uint8_t> bytes);

// As verify(), for a caller that has checked every type with Shader::is_valid(). Throws Error.
void verify_with_valid_types(const Shader &shader);

} // namespace weft
