// The JSON that `weft reflect` prints; docs/reference/reflection.md describes it.
#pragma once

#include <weft/reflect.h>

namespace weft::tools {

// It lists only `entries`, and all else that the module has. Throws Error past the context's limits
// `type_size` and `module_bytes`.
std::string reflection_to_json(const Reflection &reflection,
                               std::span<const ReflectedEntryPoint> entries);

} // namespace weft::tools
