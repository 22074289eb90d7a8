// The pass manager: runs passes by name, a caller's own passes, and the standard pipeline.
// docs/guides/writing-a-pass.md is the guide.
#pragma once

#include <weft/target.h>

namespace weft {

struct DriverOptions;
struct PipelineOptions;

// What a pass may assume of its input. The manager refuses a shader that does not meet it.
WEFT_NAMED_ENUM(Need, inlined_calls);

// What a pass may change of a shader's results: how float arithmetic rounds, or the order of
// accesses that race. verify_options() allows for it.
WEFT_NAMED_ENUM(Inexact, arithmetic, races);

struct Pass {
  std::string_view name;
  std::string_view summary;
  // Returns whether it changed the shader. It may throw Error or std::bad_alloc.
  Result<bool> (*run)(Shader &shader, const PipelineOptions &options);
  Set<Need> needs = {};
  // Weft's passes that run after it whenever it changes the shader, as "a,b,c". No pass calls
  // another.
  std::string_view clean_up = {};
  bool is_optional = false; // one of Weft's that PipelineOptions::with and skip may name
  void *user = nullptr;     // unless it is null, `run` finds this in PipelineOptions::user
  Set<Inexact> inexact = {};
};

// Called after each pass: to verify, print or time it. An error stops the pipeline.
struct Observer {
  void *user = nullptr;
  Result<> (*after_pass)(void *user, const Pass &pass, const Shader &shader) = nullptr;
};

// Puts a caller's pass into the standard pipeline. It runs once, beside the first turn of the pass
// `anchor`, whether or not that one runs. Passes at one place run in the order in which they are
// given.
struct Insertion {
  enum Place : uint8_t { before, after };

  const Pass *pass;
  Place place;
  std::string_view anchor;
};

// What every pass is handed. New members go at the end.
struct PipelineOptions {
  const Target *target = nullptr;      // none is `generic`
  DescriptorCallback descriptors = {}; // for lower_descriptors
  Observer observer = {};
  const DriverOptions *driver = nullptr; // weft/driver.h; none runs none of its passes
  // Optional passes, as "a,b,c", that the standard pipeline adds to the driver's or leaves out.
  std::string_view with = {};
  std::string_view skip = {};
  std::span<const Insertion> insertions = {};
  void *user = nullptr; // for the caller's passes
};

// In the order of the standard pipeline.
WEFT_API std::span<const Pass> all_passes();
// An unknown name gets an error that suggests the nearest.
WEFT_API Result<const Pass *> find_pass(std::string_view name);
// Whether the standard pipeline runs this optional pass. It is an error if the options name a pass
// that is unknown or not optional.
WEFT_API Result<bool> is_enabled(const PipelineOptions &options, std::string_view name);

// After an error from any of these, the shader is only fit to destroy.

// Runs one pass, which may be the caller's own, then the observer, and then the pass's clean-up.
WEFT_API Result<bool> run_pass(Shader &shader, const Pass &pass, const PipelineOptions &options);
// Runs the passes in turn while they make progress, for at most `rounds` rounds. A pass is left out
// if nothing has changed since it last ran. Returns whether any changed the shader.
WEFT_API Result<bool> repeat_passes(Shader &shader, std::span<const Pass *const> passes,
                                    uint32_t rounds, const PipelineOptions &options = {});
// `names` is "a,b,c", or "none". Nothing runs unless all are known. Returns whether any changed the
// shader.
WEFT_API Result<bool> run_passes(Shader &shader, std::string_view names,
                                 const PipelineOptions &options = {});
// The rows of weft/passes.def: optimize(), the target's limits and rules, and the driver's passes.
WEFT_API Result<> run_standard_pipeline(Shader &shader, const PipelineOptions &options = {});

} // namespace weft
