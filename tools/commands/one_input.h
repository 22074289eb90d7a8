// The one entry point that the options choose, with what its file says about lowering it.
#pragma once

#include "tools/commands/options.h"
#include "tools/input/source.h"

namespace weft::tools {

struct ChosenShader {
  Shader shader;
  std::shared_ptr<const RecordedLayout> layout; // null unless an archive gives one
};
// As read_input.
ChosenShader choose_input(Context &context, const InputOptions &options,
                          const OverwriteGuard &guard);

} // namespace weft::tools
