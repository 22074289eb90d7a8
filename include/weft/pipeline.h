// The table of named passes, and the standard pipeline.
#pragma once

#include <weft/target.h>

namespace weft {

struct DriverOptions;
struct PipelineOptions;

struct Pass {
  std::string_view name;
  std::string_view summary;
  // False only if it surely left the shader as it was.
  Result<bool> (*run)(Shader &shader, const PipelineOptions &options);
};

// Called after each pass: to verify, print or time it. An error stops the pipeline.
struct Observer {
  void *user = nullptr;
  Result<> (*after_pass)(void *user, const Pass &pass, const Shader &shader) = nullptr;
};

// What every pass is handed. New members go at the end.
struct PipelineOptions {
  const Target *target = nullptr; // none is `generic`
  DescriptorMap descriptors = {};
  Observer observer = {};
  const DriverOptions *driver = nullptr; // weft/driver.h; none runs none of its passes
};

WEFT_API std::span<const Pass> all_passes();
// An unknown name gets an error that suggests the nearest.
WEFT_API Result<const Pass *> find_pass(std::string_view name);

// After an error from any of these, the shader is only fit to destroy.

// Runs one pass, which may be the caller's own, and then the observer.
WEFT_API Result<bool> run_pass(Shader &shader, const Pass &pass, const PipelineOptions &options);
// `names` is "a,b,c", or "none". Nothing runs unless all are known.
WEFT_API Result<> run_passes(Shader &shader, std::string_view names,
                             const PipelineOptions &options = {});
// The passes of weft/passes.h, the target's limits and lowerings, clean-up if those changed
// anything, and then the driver's passes.
WEFT_API Result<> run_standard_pipeline(Shader &shader, const PipelineOptions &options = {});

} // namespace weft
