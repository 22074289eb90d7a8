// Translates one stage, and records it in the log and the dump.
#pragma once

#include "vulkan/layer/device_features.h"
#include "vulkan/layer/driver.h"
#include "vulkan/layer/settings.h"

#include <weft/spirv.h>

namespace weft::layer {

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
  // The same for each stage of a complete graphics pipeline. In back-end mode they are linked,
  // unless one is refused: it then reaches the driver as it was, and the others must still fit it.
  std::vector<std::vector<uint32_t>> translate_together(std::span<const StageSource> sources) const;
};

} // namespace weft::layer
