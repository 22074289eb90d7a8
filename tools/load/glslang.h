// Compiles GLSL by running glslang.
#pragma once

#include "tools/input/read_settings.h"
#include "tools/input/source.h"

namespace weft::tools {

// Gives a SPIR-V binary: at `version`, else at the lowest at which the source compiles. The
// settings' stage counts where neither the container nor the file's name gives one. Throws Error,
// or Unreadable for an included file that cannot be read.
std::string compile_glsl(const Source &source, std::optional<uint32_t> version,
                         const ReadSettings &settings);

} // namespace weft::tools
