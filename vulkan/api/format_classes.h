// What the texture rules need to know of any VkFormat, also of one that a shader cannot name.
#pragma once

#include <weft/target.h>

#include <vulkan/vulkan_core.h>

namespace weft::vulkan {

bool is_srgb(VkFormat format);
// Of the colour formats, those whose name has SFLOAT or UFLOAT.
bool is_float(VkFormat format);
// False also for a format that is not known.
bool lacks_alpha(VkFormat format);
DepthFormat depth_format(VkFormat format);

// How a format lies in memory, as far as a YCbCr conversion cares.
struct YcbcrFormat {
  uint8_t planes = 1;
  uint8_t bits = 8; // of red and blue
  uint8_t green_bits = 8;
  bool half_width = false; // of the chroma planes
  bool half_height = false;
};
// None unless it is one of the unsigned normalized formats, which alone can be converted.
std::optional<YcbcrFormat> ycbcr_format(VkFormat format);

} // namespace weft::vulkan
