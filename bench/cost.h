// The time and the memory that one translation takes.
#pragma once

#include "tests/generators/module.h"

#include <weft/context.h>

#include <functional>

namespace weft::bench {

struct Cost {
  double seconds = 0;
  double peak_bytes = 0;
};

// With a cold context, in a process of its own, so that no run inherits another's warm memory.
Cost measure(const generators::Words &module,
             const std::function<void(Context &, const generators::Words &)> &work);

// By time.
Cost median(std::vector<Cost> costs);

} // namespace weft::bench
