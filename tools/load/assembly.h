// Chooses the version at which to assemble, and finds the line that a word came from.
#pragma once

#include "tools/input/source.h"
#include "tools/load/spirv_tools.h"

namespace weft::tools {

// At `version`; else at the one in the header comment, if the text assembles there; else at the
// lowest that has all that it uses. Throws Error.
Words assemble(Context &context, const Source &source, std::optional<uint32_t> version, Ids ids);

// The line of `text`, from 0, of the instruction that holds word `offset` of `words`.
std::optional<uint64_t> line_of_word(std::string_view text, const Words &words, uint32_t offset);

} // namespace weft::tools
