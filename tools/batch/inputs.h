// The files of a run: those named, those under named folders, and those in lists.
#pragma once

#include "tools/batch/batch.h"

namespace weft::tools {

// In an order that depends only on the names. A path that cannot be read is kept, to be reported.
std::vector<Input> find_inputs(const BatchOptions &options);

} // namespace weft::tools
