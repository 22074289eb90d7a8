// Turns --backend, --driver and --layout into a pipeline's options.
#include "tools/driver/choice.h"

#include "tools/input/source.h"

namespace weft::tools {

void DriverChoice::use_recorded_layout(const RecordedLayout *recorded, Stage stage) {
  if (recorded != nullptr && !layout)
    layout = {recorded->bindings, recorded->push_constant_bytes[static_cast<size_t>(stage)]};
}

DriverSetup::DriverSetup(const DriverChoice &choice, const Target &target, Stage stage) {
  if (choice.backend)
    options_ = DriverOptions::back_end(choice.robust);
  if (choice.all_passes)
    options_ = DriverOptions::all(*choice.all_passes);
  if (!choice.layout)
    return;
  if (!options_.descriptors)
    options_.descriptors.emplace().style =
        target.rules.has(Lowering::bindless) ? DescriptorStyle::memory : DescriptorStyle::flat;
  placed_ = choice.layout->bindings;
  place_bindings(placed_, stage).value();
  options_.descriptors->layout = {placed_, choice.layout->push_constant_bytes};
}

} // namespace weft::tools
