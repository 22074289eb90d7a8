// The calls into SPIRV-Tools.
#pragma once

#include <weft/error.h>

#include <span>
#include <vector>

namespace weft::tools {

using Words = std::vector<uint32_t>;

// `text` starts at `first_line` of its file.
Result<Words> assemble_at(std::string_view text, uint32_t version, uint64_t first_line);

// By Vulkan's rules, with scalar block layout allowed.
Result<> validate(std::span<const uint32_t> words);

} // namespace weft::tools
