// Runs the rows of weft/passes.def in order, with a caller's passes between them.
#include "pipeline/pass_manager.h"

#include <weft/driver.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft {

namespace {

class StandardPipeline {
public:
  StandardPipeline(Shader &shader, const PipelineOptions &options)
      : shader_(shader), options_(options), manager_(shader, options),
        enabled_(enabled_passes(options)) {
    for (const Insertion &insertion : options.insertions) { // nothing runs unless all are known
      pass_named(insertion.anchor);
      passes_named(shader.context(), insertion.pass->clean_up);
    }
  }

  enum class Extent : uint8_t { first_phase, all_phases };

  void run(Extent extent) {
    using enum PassId;
    const Shader &shader = shader_;
    const Target *const target = options_.target;
    [[maybe_unused]] const DriverOptions &driver = driver_options(options_);
#define WEFT_PASS(name, when, ...) take_turn(name, bool(when));
#define WEFT_OPTIONAL_PASS(name, ...) take_turn(name, enabled(name));
#define WEFT_AGAIN(name, when)                                                                     \
  if (is_out_of_date(name) && enabled(name) && (when))                                             \
    run_again(name);
#define WEFT_REPEAT(rounds) repeat(rounds, [&] {
#define WEFT_END_REPEAT                                                                            \
  });
#define WEFT_NEXT_PHASE(when)                                                                      \
  if (extent == Extent::first_phase || !(bool(when) || !options_.insertions.empty()))              \
    return;                                                                                        \
  phase_start_ = manager_.revision();
#include <weft/passes.def>
  }

private:
  bool enabled(PassId id) const { return !pass_of(id).is_optional || enabled_[index_of(id)]; }
  bool any_optional_enabled() const { return enabled_.any(); }
  bool changed(PassId id) const { return changed_[index_of(id)]; }

  // Inlined into each row, where the pass is a constant and its call is a direct one.
  [[gnu::always_inline]] void take_turn(PassId id, bool is_wanted) {
    const bool is_first_turn = !is_repeating_;
    if (is_first_turn && !options_.insertions.empty()) [[unlikely]]
      run_insertions(Insertion::before, id);
    if (is_wanted && (is_first_turn || is_out_of_date(id)))
      changed_[index_of(id)] |= manager_.run(id);
    if (is_first_turn && !options_.insertions.empty()) [[unlikely]]
      run_insertions(Insertion::after, id);
  }

  bool is_out_of_date(PassId id) const {
    return manager_.revision() > std::max(manager_.revision_after(id), phase_start_);
  }

  [[gnu::noinline]] void run_again(PassId id) { changed_[index_of(id)] |= manager_.run(id); }

  [[gnu::noinline]] void run_insertions(Insertion::Place place, PassId anchor) {
    for (const Insertion &insertion : options_.insertions) {
      if (insertion.place == place && insertion.anchor == pass_of(anchor).name)
        manager_.run(*insertion.pass);
    }
  }

  template <class Rows> void repeat(uint32_t rounds, Rows rows) {
    for (uint32_t round = 0; round < rounds; ++round) {
      const uint32_t before = manager_.revision();
      rows();
      if (manager_.revision() == before)
        break;
      is_repeating_ = true;
    }
    is_repeating_ = false;
  }

  const Shader &shader_;
  const PipelineOptions &options_;
  PassManager manager_;
  PassSet enabled_;
  bool is_repeating_ = false;
  bool changed_[pass_count] = {};
  uint32_t phase_start_ = 0; // the revision
};

} // namespace

Result<> optimize(Shader &shader) {
  return attempt([&] { StandardPipeline(shader, {}).run(StandardPipeline::Extent::first_phase); });
}

Result<> run_standard_pipeline(Shader &shader, const PipelineOptions &options) {
  return attempt(
      [&] { StandardPipeline(shader, options).run(StandardPipeline::Extent::all_phases); });
}

} // namespace weft
