// What the layer's tests share: a shader that shows whether it was translated, and ways to make it.
//
// The witness is a shader that fetches 0x10003 and stores it beside a specialization constant. The
// layer packs the fetch, so the texel loses its high half only if the driver ran the translated
// shader. A float would not do: a driver may drop a conversion to half and back.
#pragma once

#include "tests/vulkan/harness/session.h"

namespace weft::test {

using Seen = std::array<float, 2>;
inline constexpr Seen untouched = {0x10003, 7};
inline constexpr Seen translated = {3, 7};

std::vector<uint32_t> witness_module(std::string_view model);
Job witness(std::string_view model = "GLCompute");
Seen seen(const Results &results);

// Turns on the layer, with the packing that the witness needs.
GpuOptions packing(std::map<std::string, std::string> variables = {});
// Each line of the log as "stage status".
std::string summary(Gpu &gpu);
std::string dumped_ir(const LogLine &line);

VkShaderModuleCreateInfo module_info(std::span<const uint32_t> words);
VkComputePipelineCreateInfo compute_info(const Session &session);
// A pipeline whose stage has only a module identifier, and which may not be compiled.
VkComputePipelineCreateInfo identifier_info(const Session &session);
VkShaderCreateInfoEXT shader_info(const Session &session, const Job &job);

struct Batch {
  VkResult result;
  std::vector<VkPipeline> pipelines;
};

Batch create_all(Session &session, const std::vector<VkComputePipelineCreateInfo> &infos);

} // namespace weft::test
