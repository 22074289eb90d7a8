// Optimizes across the stages of a graphics pipeline. docs/reference/linking.md has the rules.
//
// These calls take shaders as they were read, or after optimize(). Each shader then goes through
// the standard pipeline as usual. After an error the shaders are only fit to destroy.
#pragma once

#include <weft/shader.h>

namespace weft {

struct LinkOptions {
  // Only removes the outputs that the next stage never reads. That stage's inputs stay as they are,
  // so it may be compiled apart.
  bool keep_locations = false;
};

// Removes unread outputs with the code behind them, puts constant outputs into the next stage,
// merges equal ones, and packs the rest into few locations. The shaders may come in any order, and
// no stage of the pipeline may be missing between two of them. The outputs of the last one all
// stay, and so do built-ins and what transform feedback captures. Returns whether any input has
// changed.
WEFT_API Result<bool> link_stages(std::span<Shader *const> shaders,
                                  const LinkOptions &options = {});

// A copy of a vertex, tessellation evaluation or geometry shader for a tiler's binning pass. It
// writes only the position, the point size and what transform feedback captures, and has
// Mode::binning.
WEFT_API Result<Shader> make_binning_shader(const Shader &shader);

} // namespace weft
