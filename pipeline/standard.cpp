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
  row_ = name;                                                                                     \
  if (is_out_of_date(name) && enabled(name) && (when))                                             \
    run_again(name);
#define WEFT_REPEAT(rounds) repeat(rounds, [&] {
#define WEFT_END_REPEAT                                                                            \
  });
#define WEFT_SHARE_CLEAN_UP                                                                        \
  if (options_.insertions.empty())                                                                 \
    manager_.hold_clean_ups();
#define WEFT_END_SHARE manager_.release_clean_ups();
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
  // Whether any of these, or an inserted pass, has changed the shader since the pass of the current
  // row last ran.
  template <class... Ids> bool since(Ids... ids) const {
    return std::max({last_inserted_change_, manager_.last_change(ids)...}) >
           manager_.revision_after(row_);
  }

  // Whether, since then, two constructs have become one, or one has gone.
  bool has_joined_branches() const {
    return since(PassId::merge_branches, PassId::flatten_branches);
  }
  // Likewise, whether there is arithmetic, or a value in place of a load, that no rule has seen.
  bool has_new_arithmetic() const {
    return since(PassId::forward_memory, PassId::split_accesses, PassId::lower_alu);
  }

  bool has_branches() const { return shader_.may_have(Op::if_, Op::switch_, Op::loop, Op::block); }

  // The algebra finds as much after such ops are lowered as before.
  bool lacks_only_float_ops() const {
    const NativeOps &ops = back_end_of(options_).ops;
    return !shader_.may_have_width(8 | 16 | 64) && !shader_.op_counts().any([&](Op op) {
      return is_listable(op) && traits_of(op).has(Trait::alu) && !ops.covers(shader_, op) &&
             !(is_componentwise(op) && has_float_controls(op));
    });
  }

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
      if (insertion.place == place && insertion.anchor == pass_of(anchor).name &&
          manager_.run(*insertion.pass))
        last_inserted_change_ = manager_.revision();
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
  PassId row_ = {};
  bool is_repeating_ = false;
  bool changed_[pass_count] = {};
  // Revisions:
  uint32_t phase_start_ = 0;
  uint32_t last_inserted_change_ = 0;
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
