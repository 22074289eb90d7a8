// The cache entry of a whole pipeline. docs/reference/formats.md has its layout. These calls throw
// Error.
#pragma once

#include <weft/cache.h>

namespace weft {

// Each shader is in the binary form. If there is a binning shader, it comes last.
struct PipelineEntry {
  Vec<std::span<const uint8_t>> shaders;
  bool has_binning_shader = false;
};

Vec<uint8_t> encode_pipeline_entry(Context &context, std::span<const Shader *const> shaders,
                                   bool has_binning_shader, const CacheKey &key);
// The result points into `bytes`.
PipelineEntry split_pipeline_entry(Context &context, std::span<const uint8_t> bytes,
                                   const CacheKey &key);

} // namespace weft
