// weft translate: one shader in, its lowered form out.
#include "tools/cli/terminal.h"
#include "tools/commands/one_input.h"
#include "tools/input/files.h"

#include <weft/ir.h>
#include <weft/link.h>

#include <fmt/format.h>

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
  std::vector<std::string> next;
  std::vector<std::string> previous;
  LinkOptions linking;
  bool binning = false;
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

// The other stages are read with the same specialization and limits. Each file has one entry point.
void link(Shader &shader, const TranslateArguments &options, const OverwriteGuard &guard) {
  std::vector<Shader> others;
  for (const std::vector<std::string> *const files : {&options.previous, &options.next}) {
    for (const std::string &file : *files) {
      InputOptions input = {file, {}};
      input.reading.specializations = options.input.reading.specializations;
      input.reading.glsl = options.input.reading.glsl;
      input.reading.limits = options.input.reading.limits;
      const Stage stage = others.emplace_back(read_input(shader.context(), input, guard)).stage();
      const bool is_later =
          stage == Stage::fragment || (shader.stage() != Stage::fragment && stage > shader.stage());
      if (is_later != (files == &options.next))
        throw UsageError(fmt::format("{} has a {} shader, which does not come {} a {} shader",
                                     input_name(file), stage_name(stage),
                                     is_later ? "before" : "after", stage_name(shader.stage())));
    }
  }
  std::vector<Shader *> all = {&shader};
  for (Shader &other : others)
    all.push_back(&other);
  const Result<bool> has_changed_inputs = link_stages(all, options.linking);
  if (!has_changed_inputs)
    refuse(options.input.file, has_changed_inputs.error());
  if (*has_changed_inputs)
    print_note("linking changes every stage; translate the others with the same files as --next "
               "and --previous, or give --keep-locations");
}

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

void translate(TranslateArguments options) {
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
  const bool names_neighbours = !options.next.empty() || !options.previous.empty();
  if (options.passes.driver.backend && !names_neighbours)
    options.input.reading.linking = options.linking;
  ChosenShader chosen = choose_input(context, options.input, guard);
  Shader &shader = chosen.shader;
  options.passes.driver.use_recorded_layout(chosen.layout.get(), shader.stage());
  stopwatch.lap("read");
  if (names_neighbours) {
    link(shader, options, guard);
    stopwatch.lap("link");
  }
  const Result<std::string> bytes = attempt([&] {
    if (options.binning)
      shader = make_binning_shader(shader).value();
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
  # Leave out what the fragment shader does not read
  weft translate mesh.vert --next mesh.frag --backend
  # One stage of a pipeline in a Fossilize archive
  weft translate game.foz --shader 5f1c09a2e47b3d68 --stage fragment --backend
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
  const auto add_stages = [&](const char *name, std::vector<std::string> &files, const char *help) {
    command.add_option(name, files, help)->type_name("FILE")->allow_extra_args(false)->take_all();
  };
  add_stages("--next", options->next, "Link with the next stage; repeat it for those after that");
  add_stages("--previous", options->previous, "Link with an earlier stage; likewise");
  command.add_flag(
      "--keep-locations", options->linking.keep_locations,
      "When linking, only remove unread outputs, so that the next stage need not change");
  command.add_flag("--binning", options->binning,
                   "Make the copy for a binning pass, which writes only position and point size");
  command.callback([options] { translate(*options); });
}

} // namespace weft::tools
