// The forms that --emit writes a shader in.
#pragma once

#include "tools/cli/command.h"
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

// Declares --emit, and sets `form` to IR text until it is given.
void add_emit_option(Command &command, const OutputForm *&form);

} // namespace weft::tools
