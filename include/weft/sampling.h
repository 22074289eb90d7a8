// The settings of image views and samplers that a target's state and the interpreter both name.
#pragma once

#include <weft/enums.h>

namespace weft {

WEFT_NAMED_ENUM(Swizzle, r, g, b, a, zero, one);
// In the order of VkCompareOp. The reference is on the left: `less` passes when reference < depth.
WEFT_NAMED_ENUM(CompareOp, never, less, equal, less_or_equal, greater, not_equal, greater_or_equal,
                always);
// In the order of VkSamplerYcbcrModelConversion.
WEFT_NAMED_ENUM(YcbcrModel, rgb_identity, ycbcr_identity, bt709, bt601, bt2020);

} // namespace weft
