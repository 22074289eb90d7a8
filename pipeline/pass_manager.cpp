// Runs a pass: checks what it needs, calls it, tells the observer, and runs its clean-up.
#include "pipeline/pass_manager.h"

#include "support/fail.h"

namespace weft {

void PassManager::check_needs(const Pass &pass) const {
  if (pass.needs.has(Need::inlined_calls) && shader_.first() != shader_.entry_point())
    unsupported(pass.name, " needs calls to be inlined first");
}

Result<bool> PassManager::run_with_user(const Pass &pass) {
  PipelineOptions options = options_;
  options.user = pass.user;
  return pass.run(shader_, options);
}

bool PassManager::finish(const Pass &pass, const Result<bool> &result) {
  const bool changed = result.value();
  revision_ += changed ? 1 : 0;
  if (const Observer &observer = options_.observer; observer.after_pass != nullptr)
    observer.after_pass(observer.user, pass, shader_).value();
  // Only Weft's own passes can be named here, and their lists have no cycle.
  if (!pass.clean_up.empty() && changed) {
    for (const PassId id : passes_named(shader_.context(), pass.clean_up)) {
      if (holds_clean_ups_)
        held_.set(index_of(id));
      else
        run(id);
    }
  }
  return changed;
}

void PassManager::release_clean_ups() {
  holds_clean_ups_ = false;
  for (size_t index = 0; index < pass_count && held_.any(); ++index) {
    if (held_[index]) {
      held_.reset(index);
      run(static_cast<PassId>(index));
    }
  }
}

Result<bool> run_pass(Shader &shader, const Pass &pass, const PipelineOptions &options) {
  return attempt([&] { return PassManager(shader, options).run(pass); });
}

Result<bool> repeat_passes(Shader &shader, std::span<const Pass *const> passes, uint32_t rounds,
                           const PipelineOptions &options) {
  return attempt([&] {
    PassManager manager(shader, options);
    size_t up_to_date = 0; // passes that have run since the last change, with the one that made it
    for (uint32_t round = 0; round < rounds && up_to_date < passes.size(); ++round) {
      for (size_t i = 0; i < passes.size() && up_to_date < passes.size(); ++i)
        up_to_date = manager.run(*passes[i]) ? 1 : up_to_date + 1;
    }
    return manager.revision() != 0;
  });
}

Result<bool> run_passes(Shader &shader, std::string_view names, const PipelineOptions &options) {
  return attempt([&] {
    if (names.empty())
      malformed("the list of passes is empty; \"none\" runs no pass");
    PassManager manager(shader, options);
    for (const PassId id : passes_named(shader.context(), names == "none" ? "" : names))
      manager.run(id);
    return manager.revision() != 0;
  });
}

} // namespace weft
