// Runs passes for a case, and checks what must hold of any pass.
#pragma once

#include "tests/common/cases.h"

#include <weft/eval.h>
#include <weft/pipeline.h>

namespace weft::test {

// The pass leaves valid IR, and says truthfully whether it changed the shader.
testing::AssertionResult check_pass(const Shader &before, const Shader &after,
                                    bool reported_change);

// Like run_passes() and run_standard_pipeline(), but the test fails where check_pass() does.
Result<> run_checked_passes(Shader &shader, const std::vector<std::string> &names,
                            const PipelineOptions &options = {});
Result<> run_checked_pipeline(Shader &shader, const PipelineOptions &options = {});

// Both shaders give the same results in the interpreter, and at least one result is compared.
//
// A case that cannot be run, or that has no result, must say why in its option `skipped`, with
// words from the verifier's reason: `skipped: the shader writes nothing`. It fails once that is
// untrue.
testing::AssertionResult has_same_results(const Case &test, const Shader &before,
                                          const Shader &after,
                                          const eval::VerifyOptions &options = {});

} // namespace weft::test
