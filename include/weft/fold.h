// Computes an instruction whose operands are all constants.
#pragma once

#include <weft/shader.h>

namespace weft {

// What to do where the specification leaves the result undefined, as for a division by zero.
enum class WhenUndefined : uint8_t { keep_instruction, any_value };

// The constant that the ALU instruction `v` gives, or none where it cannot be computed now.
// An undef operand counts as zero. The result follows the shader's float controls.
WEFT_API Value fold_constants(Shader &shader, Value v, WhenUndefined when_undefined);

} // namespace weft
