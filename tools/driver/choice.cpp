// Declares --driver and --layout, and turns them into a pipeline's options.
#include "tools/driver/choice.h"

#include "tools/commands/options.h"
#include "tools/input/files.h"

namespace weft::tools {

void add_driver_options(Command &command, DriverChoice &chosen) {
  command.add(choice(
      "--driver", "STYLE",
      "Add the driver passes to the standard pipeline, with descriptors in flat slots or in memory",
      {"flat", "memory"},
      [&](const std::string &name) { chosen.all_passes = from_name<DescriptorStyle>(name); }));
  command.add({"--layout", "FILE", "Find descriptors through this pipeline layout, a JSON file",
               [&](const std::string &path) {
                 Result<LayoutFile> layout = layout_from_json(read_text_file(path));
                 if (!layout)
                   refuse(path, layout.error());
                 chosen.layout = *std::move(layout);
                 chosen.layout_path = path;
               }});
}

DriverSetup::DriverSetup(const DriverChoice &choice, const Target &target, Stage stage) {
  if (choice.all_passes)
    options_ = DriverOptions::all(*choice.all_passes);
  if (!choice.layout)
    return;
  if (!choice.all_passes)
    options_.descriptors.emplace().style =
        target.rules.has(Lowering::bindless) ? DescriptorStyle::memory : DescriptorStyle::flat;
  placed_ = choice.layout->bindings;
  place_bindings(placed_, stage).value();
  options_.descriptors->layout = {placed_, choice.layout->push_constant_bytes};
}

} // namespace weft::tools
