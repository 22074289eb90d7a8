// weft targets: lists the targets, the rules or a target's ops, or prints a target as a file.
#include "tools/commands/options.h"
#include "tools/input/files.h"

#include <fmt/format.h>

namespace weft::tools {

namespace {

struct Request {
  std::string target;
  bool rules = false;
  bool ops = false;
};

// A line of `compare_mask` also gives the comparisons that it may stand for.
std::string list_ops(const Target &target) {
  std::string text;
  for (const RemainingOp &remaining : remaining_ops(target)) {
    text += remaining.text();
    const char *separator = " operation=";
    for (const Op op : all_ops()) {
      if (remaining.op == Op::compare_mask && is_comparison(op) && target.back_end.ops.has(op))
        text += fmt::format("{}{}", std::exchange(separator, ","), op_info(op).name);
    }
    text += '\n';
  }
  return text;
}

std::string answer(const Request &request) {
  if (request.ops)
    return list_ops(load_target({request.target, {}}));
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

void declare_targets(CLI::App &command) {
  command.description("List the built-in targets, or print one as a target file");
  command.footer(R"(Examples:
  # List them
  weft targets
  # Start a target of your own
  weft targets v3d > my-gpu.json
  # Check a target file, and see all that it means
  weft targets my-gpu.json
  # List the ops that its back end will meet
  weft targets my-gpu.json --ops)");
  const auto request = std::make_shared<Request>();
  command.add_option("TARGET", request->target, "The target to print")
      ->type_name("NAME|FILE.json")
      ->check(suggest(target_names()));
  command.add_flag("--rules", request->rules, "List the rules that a target can turn on")
      ->excludes("TARGET");
  command
      .add_flag("--ops", request->ops,
                "List the ops that can remain after --backend, with their widths")
      ->needs("TARGET");
  command.callback([request] { write_file("-", answer(*request)); });
}

} // namespace weft::tools
