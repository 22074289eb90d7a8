// Runs passes on one shader, and keeps track of their progress. Its calls throw Error.
#pragma once

#include "pipeline/pass_table.h"

namespace weft {

class PassManager {
public:
  PassManager(Shader &shader, const PipelineOptions &options)
      : shader_(shader), options_(options) {}

  // Each returns whether the pass changed the shader.
  bool run(const Pass &pass) {
    if (!pass.needs.empty())
      check_needs(pass);
    return finish(pass, pass.user == nullptr ? pass.run(shader_, options_) : run_with_user(pass));
  }
  bool run(PassId id) {
    const bool changed = run(pass_of(id));
    revisions_after_[index_of(id)] = revision_;
    if (changed)
      last_changes_[index_of(id)] = revision_;
    return changed;
  }

  // While clean-ups are held back, each is only noted. Releasing them runs each once.
  void hold_clean_ups() { holds_clean_ups_ = true; }
  void release_clean_ups();

  // Counts the passes that have changed the shader.
  uint32_t revision() const { return revision_; }
  // The revision that a pass of Weft's left when it last ran, also as another pass's clean-up.
  uint32_t revision_after(PassId id) const { return revisions_after_[index_of(id)]; }
  // The revision that it left when it last changed the shader, or 0.
  uint32_t last_change(PassId id) const { return last_changes_[index_of(id)]; }

private:
  void check_needs(const Pass &pass) const;
  Result<bool> run_with_user(const Pass &pass);
  bool finish(const Pass &pass, const Result<bool> &result);

  Shader &shader_;
  const PipelineOptions &options_;
  bool holds_clean_ups_ = false;
  PassSet held_;
  uint32_t revision_ = 0;
  uint32_t revisions_after_[pass_count] = {};
  uint32_t last_changes_[pass_count] = {};
};

} // namespace weft
