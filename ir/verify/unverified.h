// The stored forms' two steps, apart: tests need IR that the verifier refuses.
#pragma once

#include <weft/shader.h>

namespace weft {

Result<Shader> parse_unverified(Context &context, std::string_view text);
Result<Shader> decode_unverified(Context &context, std::span<const uint8_t> bytes);

// As verify(), less what the decoder makes sure of: every type is valid, every op is known, every
// operand is below value_bound(), and values are numbered in order, the globals first. Throws
// Error.
void verify_decoded(const Shader &shader);

} // namespace weft
