// weft translate: one shader in, its lowered form out.
#include "tools/cli/terminal.h"
#include "tools/commands/options.h"
#include "tools/input/files.h"

#include <weft/ir.h>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace weft::tools {
namespace {

struct TranslateArguments {
  InputOptions input;
  TargetOptions target;
  PassOptions passes;
  const OutputForm *form = nullptr;
  std::string output = "-";
  std::vector<std::string> print_after;
  bool time_passes = false;
};

// A table of how long each step took.
class Stopwatch {
public:
  void restart() { start_ = std::chrono::steady_clock::now(); }
  void lap(std::string_view step) {
    const std::chrono::duration<double, std::milli> time =
        std::chrono::steady_clock::now() - start_;
    rows_ += row(step, time.count());
    total_ += time.count();
    restart();
  }
  std::string table() const { return rows_ + row("total", total_); }

private:
  static std::string row(std::string_view step, double time) {
    return fmt::format("{:<24}{:10.3f} ms\n", step, time);
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string rows_;
  double total_ = 0;
};

void lower(Shader &shader, const TranslateArguments &options, const Target &target,
           Stopwatch &stopwatch) {
  std::vector<std::string> not_run = options.print_after;
  std::erase(not_run, "all");
  const auto after_pass = [&](const Pass &pass) {
    stopwatch.lap(pass.name);
    if (std::ranges::any_of(options.print_after,
                            [&](const auto &name) { return name == "all" || name == pass.name; }))
      fmt::print(stderr, "// after {}\n{}", pass.name, print(shader));
    std::erase(not_run, pass.name);
    stopwatch.restart();
  };
  const bool watched = options.time_passes || !options.print_after.empty();
  run_selected_passes(shader, options.passes, target,
                      watched ? after_pass : std::function<void(const Pass &)>());
  stopwatch.lap("verify");
  for (const std::string &name : not_run)
    print_note(fmt::format("--print-after: {} did not run", name));
}

void translate(const TranslateArguments &options) {
  if (!options.form->is_text && options.output == "-" && is_terminal(stdout))
    throw UsageError("binary output would go to the terminal; give -o FILE");
  const OverwriteGuard guard({{"-o", options.output, options.form->content}});
  for (const std::string &file : settings_files(options.target, options.passes))
    guard.protect_input(file);
  const bool writes_spirv = options.form->content == Content::spirv;
  Target target = load_target(options.target, options.passes);
  if (writes_spirv)
    target.keep_descriptors();

  Context context;
  Stopwatch stopwatch;
  Shader shader = read_input(context, options.input, guard);
  stopwatch.lap("read");
  const Result<std::string> bytes = attempt([&] {
    lower(shader, options, target, stopwatch);
    return options.form->write(shader);
  });
  if (!bytes)
    refuse(options.input.file, bytes.error());
  stopwatch.lap("write");
  write_file(options.output, *bytes);

  if (const std::optional<uint32_t> frozen = shader.mode(Mode::frozen_defaults);
      frozen && writes_spirv)
    print_note(fmt::format("the output has {} frozen at the default; --spec sets other values",
                           counted(*frozen, "specialization constant")));
  if (options.time_passes)
    fmt::print(stderr, "{}", stopwatch.table());
}

} // namespace

void declare_translate(CLI::App &command) {
  command.description("Lower one shader for a target, and write it");
  command.footer(R"(Examples:
  # Show the IR that a Raspberry Pi 4's back end gets
  weft translate shadow.frag.spv --target v3d
  # Specialize, lower, and write SPIR-V
  weft translate blur.comp --spec 0=16 --emit spirv -o blur.spv
  # Show one shader of a script as it was read
  weft translate test.amber --shader frag --passes none)");
  const auto options = std::make_shared<TranslateArguments>();
  add_input_options(command, options->input);
  add_target_options(command, options->target);
  add_pass_options(command, options->passes);
  add_emit_option(command, options->form);
  command
      .add_option("-o,--output", options->output, "Where to write; standard output unless given")
      ->type_name("FILE");
  command
      .add_option("--print-after", options->print_after,
                  "Print the IR to standard error after a pass")
      ->type_name("PASS")
      ->check(CLI::IsMember(pass_names("all")))
      ->allow_extra_args(false)
      ->take_all();
  command.add_flag("--time-passes", options->time_passes,
                   "Print the time of each pass to standard error");
  command.callback([options] { translate(*options); });
}

} // namespace weft::tools
