// Translates one stage, and records it in the log and the dump.
#pragma once

#include "vulkan/layer/device_features.h"
#include "vulkan/layer/driver.h"
#include "vulkan/layer/settings.h"

#include <weft/spirv.h>

namespace weft::layer {

// A stage, as pipelines and shader objects both give it.
struct StageSource {
  VkShaderStageFlagBits stage;
  const char *entry;
  const VkSpecializationInfo *specialization;
  VkShaderModuleCreateInfo module = {};
  const char *unreachable = nullptr; // why the layer cannot get at the code, or replace it
  PipelineState pipeline = {};
};

// What is fixed for a device's life. Any number of threads may use it.
struct Translator {
  // `subgroup_size` is the device's, or 0 if it has several.
  Translator(Settings chosen, Features enabled, std::optional<DescriptorSizes> sizes,
             uint32_t subgroup_size);

  Settings settings;
  Features features;
  std::optional<DescriptorSizes> descriptor_sizes;
  std::unique_ptr<Driver> driver; // in back-end mode

  // The specialized, lowered module; empty if Weft refuses the stage.
  std::vector<uint32_t> translate(const StageSource &source) const;
};

} // namespace weft::layer
