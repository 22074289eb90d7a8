// The forms that --emit writes a shader in.
#pragma once

#include "tools/cli/overwrite.h"

#include <weft/shader.h>

namespace weft::tools {

struct OutputForm {
  std::string_view name;
  std::string_view extension;
  bool is_text;
  Content content;
  std::string (*write)(const Shader &shader); // throws Error
};

// The first, IR text, is the default.
std::span<const OutputForm> output_forms();

} // namespace weft::tools
