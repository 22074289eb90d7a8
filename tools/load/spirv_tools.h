// The calls into SPIRV-Tools.
#pragma once

#include <weft/error.h>

#include <span>
#include <vector>

namespace weft::tools {

using Words = std::vector<uint32_t>;

// Keeping the ids that the text numbers takes twice the time, and is worth it only for a message.
enum class Ids : uint8_t { renumbered, kept };

// `text` starts at `first_line` of its file.
Result<Words> assemble_at(std::string_view text, uint32_t version, Ids ids, uint64_t first_line);

// By the rules of the newest Vulkan, on a device with every feature that relaxes them. A module for
// OpenGL is held to those of SPIR-V itself.
Result<> validate(std::span<const uint32_t> words, bool is_for_opengl);

} // namespace weft::tools
