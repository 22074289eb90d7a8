// Keys and entries for a pipeline cache. docs/reference/formats.md has an entry's layout.
#pragma once

#include <weft/pipeline.h>
#include <weft/spirv.h>

#include <array>

namespace weft {

// Such as "0.2.0".
WEFT_API std::string_view version();
// 32 hexadecimal digits that change whenever the code that compiles shaders does.
WEFT_API std::string_view code_digest();

using CacheKey = std::array<uint8_t, 16>;

// A hash of code_digest() and of all that decides what read_spirv() and run_standard_pipeline()
// give. It cannot see into callbacks, and knows an inserted pass only by its name: put what
// those depend on into `extra`. It is not cryptographic, so do not share a cache between parties
// who distrust each other.
WEFT_API Result<CacheKey> cache_key(Context &context, std::span<const uint32_t> words,
                                    const ReadOptions &reading, const PipelineOptions &pipeline,
                                    std::span<const uint8_t> extra = {});

// Deterministic, versioned and checksummed.
WEFT_API Result<Vec<uint8_t>> encode_cache_entry(const Shader &shader, const CacheKey &key);
// Verified IR. An entry that is damaged, truncated or for another key is `malformed`, and one from
// a newer Weft `unsupported`.
WEFT_API Result<Shader> decode_cache_entry(Context &context, std::span<const uint8_t> bytes,
                                           const CacheKey &key);

} // namespace weft
