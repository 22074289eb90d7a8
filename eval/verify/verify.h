// The check behind compare() and verify_passes(), for callers that have passes of their own kind.
#pragma once

#include <weft/eval.h>

namespace weft::eval {

// A shader as one pass left it.
struct Snapshot {
  std::string pass;
  Shader shader;
};

// Returns the shader after each of the passes that lead from `before` to `after`. Each snapshot is
// a clone of the shader that the next pass changed, so that their values correspond. It is called
// only after a mismatch.
using History = std::function<std::vector<Snapshot>()>;

// `is_lowered` says that `after` must do every bounds check of VerifyOptions::robustness itself.
Verdict compare_with_history(const Shader &before, const Shader &after, const History &history,
                             const VerifyOptions &options, bool is_lowered = false);

// Throws an Error that names `pass` unless the shader passes verify().
void check_after(std::string_view pass, const Shader &shader);

} // namespace weft::eval
