// The spellings of a source's version and variant.
#include "tools/input/source.h"

namespace weft::tools {

std::optional<uint32_t> parse_spirv_version(std::string_view text) {
  if (text.size() < 3 || text.substr(text.size() - 3, 2) != "1.")
    return std::nullopt;
  const auto minor = static_cast<uint32_t>(text.back() - '0');
  const std::string_view family = text.substr(0, text.size() - 3);
  constexpr uint32_t newest_in_vulkan[] = {0, 3, 5, 6, 6};
  if (family == "vulkan" && minor < std::size(newest_in_vulkan))
    return spirv_1(newest_in_vulkan[minor]);
  for (const std::string_view known : {"", "spv", "spirv", "vulkan1.1spv"})
    if (family == known && minor <= newest_minor_version)
      return spirv_1(minor);
  return std::nullopt;
}

std::string repeat_mark(uint32_t count) { return count > 1 ? "#" + std::to_string(count) : ""; }

} // namespace weft::tools
