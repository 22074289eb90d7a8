// Runs passes on one shader, and keeps track of their progress. Its calls throw Error.
#pragma once

#include "pipeline/pass_table.h"

namespace weft {

class PassManager {
public:
  PassManager(Shader &shader, const PipelineOptions &options)
      : shader_(shader), options_(options) {}

  // Each returns whether the pass changed the shader.
  bool run(const Pass &pass);
  bool run(PassId id);

  // Counts the passes that have changed the shader.
  uint32_t revision() const { return revision_; }
  // The revision that a pass of Weft's left when it last ran, also as another pass's clean-up.
  uint32_t revision_after(PassId id) const { return revisions_after_[index_of(id)]; }

private:
  bool run_alone(const Pass &pass);
  void clean_up_after(const Pass &pass);

  Shader &shader_;
  const PipelineOptions &options_;
  uint32_t revision_ = 0;
  uint32_t revisions_after_[pass_count] = {};
};

} // namespace weft
