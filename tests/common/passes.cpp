// Runs passes for a case, and checks what must hold of any pass.
#include "tests/common/passes.h"

namespace weft::test {

namespace {

Result<> run_checked_pass(Shader &shader, const Pass &pass, const PipelineOptions &options) {
  const Shader before = shader.clone();
  const Result<bool> changed = run_pass(shader, pass, options);
  if (!changed)
    return changed.error();
  EXPECT_TRUE(check_pass(before, shader, *changed)) << "the pass is " << pass.name;
  return {};
}

// An observer is not told what a pass returned, so this one runs each pass again on its input.
struct Replay {
  Shader input;
  PipelineOptions options;

  static Result<> after_pass(void *user, const Pass &pass, const Shader &output) {
    Replay &replay = *static_cast<Replay *>(user);
    Result<> result = run_checked_pass(replay.input, pass, replay.options);
    replay.input = output.clone();
    return result;
  }
};

} // namespace

testing::AssertionResult check_pass(const Shader &before, const Shader &after,
                                    bool reported_change) {
  if (const Result<> verified = verify(after); !verified)
    return testing::AssertionFailure() << "invalid IR: " << verified.error().message() << "\n"
                                       << print(after);
  const bool changed = !equal(before, after);
  if (changed && !reported_change)
    return testing::AssertionFailure() << "it reports no change, but turned\n"
                                       << print(before) << "into\n"
                                       << print(after);
  if (!changed && reported_change)
    return testing::AssertionFailure() << "it reports a change, but made none in\n"
                                       << print(before);
  return testing::AssertionSuccess();
}

Result<> run_checked_passes(Shader &shader, const std::vector<std::string> &names,
                            const PipelineOptions &options) {
  for (const std::string &name : names) {
    if (name == "none")
      continue;
    if (Result<> result = run_checked_pass(shader, *must(find_pass(name)), options); !result)
      return result;
  }
  return {};
}

// The pipeline may fuse or skip passes that nobody observes. The case's result comes from such a
// run, and a copy of the shader goes through the passes one by one.
Result<> run_checked_pipeline(Shader &shader, const PipelineOptions &options) {
  Shader copy = shader.clone();
  if (Result<> result = run_standard_pipeline(shader, options); !result)
    return result;
  Replay replay{copy.clone(), options};
  PipelineOptions observed = options;
  observed.observer = {&replay, Replay::after_pass};
  must(run_standard_pipeline(copy, observed));
  return {};
}

testing::AssertionResult has_same_results(const Case &test, const Shader &before,
                                          const Shader &after, const eval::VerifyOptions &options) {
  const eval::Verdict verdict = eval::compare(before, after, options);
  const bool is_skipped = verdict.status == eval::Status::skipped;
  const std::string reason = test.option("skipped");
  if (!reason.empty()) {
    if (is_skipped && passes_checks(verdict.reason, reason))
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "`skipped: " << reason << "` does not hold: " << verdict.message();
  }
  if (verdict.status == eval::Status::ok)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << (is_skipped ? "nothing was compared, and the case has no `skipped` option: " : "")
         << verdict.message();
}

} // namespace weft::test
