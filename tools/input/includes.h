// Finds the files that GLSL includes.
#pragma once

#include "tools/input/read_settings.h"
#include "tools/input/source.h"

namespace weft::tools {

// Each file that an #include of the source, or of such a file, can name. Conditions are not
// evaluated. A source in another language has none.
std::vector<std::string> included_files(const Source &source, const GlslOptions &options);

} // namespace weft::tools
