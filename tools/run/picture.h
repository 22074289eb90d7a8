// Reads and writes PNG files. Both throw std::runtime_error.
#pragma once

#include <weft/image.h>

#include <string>

namespace weft::tools {

// As one level of `rgba8`.
Image read_png(const std::string &path);
// The first level and layer, clamped to [0, 1], with eight bits to a channel.
void write_png(const std::string &path, const Image &image);

} // namespace weft::tools
