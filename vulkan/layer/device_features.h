// The device features that the application enabled, and keeping a translated shader within them.
#pragma once

#include <vulkan/vulkan_core.h>

#include <span>
#include <vector>

namespace weft::layer {

class Features {
public:
  explicit Features(const VkDeviceCreateInfo &device);

  // Throws Error if translating added a capability whose feature is off. Weft has read `input` and
  // written `output`.
  void check(std::span<const uint32_t> input, std::span<const uint32_t> output) const;

  bool has_float16() const;
  // The WeftPassBits for the features that promise robust accesses.
  uint32_t checks() const { return checks_; }

private:
  uint32_t checks_ = 0;
  std::vector<uint32_t> capabilities_; // that the enabled features allow
};

} // namespace weft::layer
