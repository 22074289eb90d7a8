// weft passes: lists the passes.
#include "tools/commands/commands.h"
#include "tools/input/files.h"

#include <weft/pipeline.h>

#include <fmt/core.h>

namespace weft::tools {

Command passes_command() {
  Command command{"passes",
                  "List the passes that --passes and --print-after take",
                  {{"List them", "weft passes"}}};
  command.run = [] {
    std::string text;
    for (const Pass &pass : all_passes())
      text += fmt::format("{:<22} {}\n", pass.name, pass.summary);
    write_file("-", text);
    return exit_ok;
  };
  return command;
}

} // namespace weft::tools
