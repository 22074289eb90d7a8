// Runs a batch on its threads.
#pragma once

#include "tools/batch/batch.h"

namespace weft::tools {

// Judges every entry point of `inputs`, writes the reports, and gives the exit status.
int run_workers(const BatchOptions &options, const std::vector<Input> &inputs,
                const OverwriteGuard &guard, const Judge &judge);

} // namespace weft::tools
