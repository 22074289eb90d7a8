// The layer's settings, from the environment and VK_EXT_layer_settings. docs/reference/layer.md
// lists them.
#pragma once

#include <weft/target.h>

#include <vulkan/vulkan_core.h>

#include <map>

namespace weft::layer {

struct Settings {
  Target target;    // without the rules whose results SPIR-V cannot express
  std::string log;  // a file, or empty
  std::string dump; // a folder, or empty
  bool strict = false;
  bool backend = false;
};

// What an instance was created with, by name, and as the text of the environment variable. A
// setting that is not one string, boolean or integer has no text.
using GivenSettings = std::map<std::string, std::optional<std::string>, std::less<>>;
GivenSettings given_settings(const VkInstanceCreateInfo &instance);

// The environment goes over what was given. Also makes the log and the dump's folder. Throws an
// Error that names the setting at fault.
Settings read_settings(const GivenSettings &given);

} // namespace weft::layer
