// The stored forms without their last step, for tests that need IR which the verifier refuses.
#pragma once

#include <weft/shader.h>

namespace weft {

Result<Shader> parse_unverified(Context &context, std::string_view text);
Result<Shader> decode_unverified(Context &context, std::span<const uint8_t> bytes);

} // namespace weft
