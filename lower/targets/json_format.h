// What the reader and the writer of target files agree on.
#pragma once

#include <weft/target.h>

namespace weft {

inline constexpr uint32_t target_format_version = 1;
// A swizzle is four of these, in the order of Swizzle.
inline constexpr std::string_view swizzle_letters = "rgba01";

// As target_from_json(), without the check of the back end, which needs the pass manager.
Result<Target> read_target_file(std::string_view text);

} // namespace weft
