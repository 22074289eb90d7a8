// Checks a target's lowering of a shader by running it: what `weft verify` does.
#pragma once

#include <weft/eval.h>
#include <weft/pipeline.h>

namespace weft {

// What Weft's passes may change of arithmetic and of races. `is_run` is asked about their names.
WEFT_API eval::Tolerance tolerance_for(const std::function<bool(std::string_view)> &is_run);

// The tolerance and the robustness that the pipeline's rules call for, and images and samplers that
// have the target's state and stay where its rules are exact. The result keeps a copy of the
// target.
WEFT_API eval::VerifyOptions verify_options(const PipelineOptions &pipeline);

// Compares `shader` with what the standard pipeline makes of it. An error is the pipeline's.
WEFT_API Result<eval::Verdict> verify_pipeline(const Shader &shader,
                                               const PipelineOptions &pipeline,
                                               const eval::VerifyOptions &options);

} // namespace weft
