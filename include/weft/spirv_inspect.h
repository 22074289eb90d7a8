// Answers questions about SPIR-V without translating it. `words` are in the machine's byte order,
// and need not be a valid module.
#pragma once

#include <weft/context.h>
#include <weft/error.h>

#include <span>
#include <vector>

namespace weft {

struct SpirvCapability {
  std::string_view name; // as the specification spells it, such as "Int64"
  uint32_t number;       // as ReadOptions::capabilities takes it
};
// Every capability in the SPIR-V grammar, whether or not Weft supports it.
WEFT_API std::vector<SpirvCapability> spirv_capabilities();

// The lowest version that has the module's instructions, capabilities, decorations and storage
// classes, given the extensions that it declares. It is encoded as in a module's header, where 1.3
// is 0x10300. The version in this module's header plays no part.
WEFT_API Result<uint32_t> lowest_spirv_version(Context &context, std::span<const uint32_t> words);

// Explains why a module was refused, by a validator for example. If the module ends too early, a
// `malformed` error is replaced by one that says so. Any other error is returned unchanged.
WEFT_API Error explain_spirv_truncation(Context &context, Error error,
                                        std::span<const uint32_t> words);

} // namespace weft
