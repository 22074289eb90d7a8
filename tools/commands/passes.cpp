// weft passes: lists the passes.
#include "tools/commands/commands.h"
#include "tools/input/files.h"

#include <weft/pipeline.h>

#include <fmt/format.h>

#include <algorithm>

namespace weft::tools {

void declare_passes(CLI::App &command) {
  command.description("List the passes that --passes and --print-after take");
  command.footer(R"(Examples:
  # List them
  weft passes)");
  command.callback([] {
    size_t width = 0;
    for (const Pass &pass : all_passes())
      width = std::max(width, pass.name.size());
    std::string text;
    for (const Pass &pass : all_passes())
      text += fmt::format("{:<{}}  {}{}\n", pass.name, width, pass.summary,
                          pass.is_optional ? " (optional)" : "");
    write_file("-", text);
  });
}

} // namespace weft::tools
