// Edits pNext chains. They are the application's, so the links before a change are copied.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <optional>
#include <vector>

namespace weft::layer {

// The chains that it gives live as long as it does.
class ChainEditor {
public:
  // The chain without its structure of this type. Nothing if one of unknown size comes before that.
  std::optional<const void *> without(const void *chain, VkStructureType type);

private:
  std::vector<std::vector<std::byte>> links_;
};

} // namespace weft::layer
