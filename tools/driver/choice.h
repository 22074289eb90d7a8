// --backend, --robust, --driver and --layout: which of a driver's passes run, and with which
// pipeline layout.
#pragma once

#include <weft/driver.h>
#include <weft/target.h>

namespace weft::tools {

struct RecordedLayout;

// What a layout file holds. The bindings are not placed, since slots depend on the stage.
struct LayoutFile {
  std::vector<LayoutBinding> bindings;
  std::optional<uint32_t> push_constant_bytes;
};
// The format of docs/reference/driver-passes.md.
Result<LayoutFile> layout_from_json(std::string_view text);

struct DriverChoice {
  bool backend = false;
  bool robust = false;
  std::optional<DescriptorStyle> all_passes;
  std::optional<LayoutFile> layout;
  std::string layout_path;

  // Takes the layout of a stage from an archive, if there is one and --layout was not given.
  void use_recorded_layout(const RecordedLayout *recorded, Stage stage);
};

// The options that a choice gives for one stage. Throws Error.
class DriverSetup {
public:
  DriverSetup(const DriverChoice &choice, const Target &target, Stage stage);
  DriverSetup(const DriverSetup &) = delete;
  DriverSetup &operator=(const DriverSetup &) = delete;

  // For PipelineOptions::driver.
  const DriverOptions *options() const { return options_.descriptors ? &options_ : nullptr; }

private:
  std::vector<LayoutBinding> placed_;
  DriverOptions options_;
};

} // namespace weft::tools
