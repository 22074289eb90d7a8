// The device features that the application enabled, and keeping a translated shader within them.
#pragma once

#include "vulkan/layer/driver.h"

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
  bool has_demote() const;
  Robustness robustness() const { return robustness_; }

private:
  Robustness robustness_;
  std::vector<uint32_t> capabilities_; // that the enabled features allow
};

} // namespace weft::layer
