// weft targets: lists the targets or the rules, or prints a target as a file to edit.
#include "tools/commands/commands.h"
#include "tools/commands/options.h"
#include "tools/input/files.h"

#include <fmt/core.h>

#include <memory>

namespace weft::tools {

namespace {

struct Request {
  std::string target;
  bool rules = false;
};

std::string answer(const Request &request) {
  if (request.rules && !request.target.empty())
    throw UsageError("--rules lists every rule, and takes no target");
  if (!request.target.empty())
    return target_to_json(load_target({request.target, {}}));
  std::string text;
  if (request.rules) {
    for (uint32_t i = 0; i < count_of<Lowering>; ++i)
      text += fmt::format("{:<20} {}\n", names_of<Lowering>[i],
                          describe(static_cast<Lowering>(i)).summary);
  } else {
    for (const BuiltinTarget &target : builtin_targets())
      text += fmt::format("{:<8} {}\n", target.name, target.summary);
  }
  return text;
}

} // namespace

Command targets_command() {
  const auto request = std::make_shared<Request>();
  Command command{"targets",
                  "List the built-in targets, or print one as a target file",
                  {{"List them", "weft targets"},
                   {"Start a target of your own", "weft targets v3d > my-gpu.json"},
                   {"Check a target file, and see all that it means", "weft targets my-gpu.json"}}};
  Option target = {"TARGET", "NAME|FILE.json", "The target to print", store(request->target)};
  for (const BuiltinTarget &builtin : builtin_targets())
    target.words.emplace_back(builtin.name);
  command.add(target);
  command.add({"--rules", "", "List the rules that a target can turn on", store(request->rules)});
  command.run = [request] {
    write_file("-", answer(*request));
    return exit_ok;
  };
  return command;
}

} // namespace weft::tools
