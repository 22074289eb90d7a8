// weft check: translates every entry point under some paths.
#include "tools/batch/output_folder.h"
#include "tools/commands/options.h"
#include "tools/input/source.h"
#include "tools/load/spirv_tools.h"

#include <weft/ir.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <fmt/format.h>

namespace weft::tools {
namespace {

struct CheckArguments {
  BatchOptions batch;
  TargetOptions target;
  PassOptions passes;
  const OutputForm *form = nullptr;
  std::string folder;
  bool round_trip = false;
  bool check_spirv = false;
};

// The value of `result`, or its error with the step in which it came.
template <class T> T during(std::string_view step, Result<T> result) {
  if (!result) {
    Error error = result.error();
    error.cause = fmt::format("{}: {}", step, error.cause);
    throw error;
  }
  return std::move(result).value();
}

void check_round_trip(const Shader &shader) {
  Context &context = shader.context();
  if (!equal(shader, during("reading its IR text back", parse(context, print(shader)))))
    throw Error{ErrorKind::malformed, "the shader comes back changed from its IR text"};
  const Vec<uint8_t> bytes = during("writing binary IR", encode(shader));
  if (!equal(shader, during("reading its binary IR back", decode(context, bytes))))
    throw Error{ErrorKind::malformed, "the shader comes back changed from its binary IR"};
}

void check_written_spirv(const Shader &shader) {
  const Vec<uint32_t> words = during("writing SPIR-V", write_spirv(shader));
  during("in the SPIR-V written", validate(words, shader.has(Mode::opengl)));
  during("reading the SPIR-V back", read_spirv(shader.context(), words));
}

void check(const CheckArguments &options) {
  Target target = load_target(options.target, options.passes);
  if (options.check_spirv || options.form->content == Content::spirv)
    target.keep_descriptors();
  if (options.folder.empty() && options.form->name != "ir")
    throw UsageError("--emit needs --out-dir");
  const Batch batch(options.batch, settings_files(options.target, options.passes), options.folder);
  std::optional<OutputFolder> folder;
  if (!options.folder.empty())
    folder.emplace(options.folder, *options.form, batch.files_read());
  const bool passed = batch.run([&](Shader &shader, Record &record, const Origin &origin) {
    if (options.round_trip && options.passes.passes != "none")
      check_round_trip(shader);
    PassOptions passes = options.passes;
    passes.driver.use_recorded_layout(origin.source.layout.get(), shader.stage());
    run_selected_passes(shader, passes, target);
    if (options.round_trip)
      check_round_trip(shader);
    if (options.check_spirv)
      check_written_spirv(shader);
    if (folder)
      folder->write(shader, record);
  });
  if (!passed)
    throw CLI::RuntimeError();
}

} // namespace

void declare_check(CLI::App &command) {
  command.description("Translate every entry point in files and folders, and report");
  command.footer(R"(Examples:
  # See what a GPU refuses, and why
  weft check shaders/ --target vc4
  # One of four machines in CI
  weft check cts.qpa --shard 1/4 --expect known.jsonl --junit out.xml
  # The pipelines of a game, from a Fossilize archive
  weft check game.foz --backend --target scalar --report game.jsonl
  # Keep the lowered shaders
  weft check tests/ --target v3d --emit spirv --out-dir lowered)");
  const auto options = std::make_shared<CheckArguments>();
  add_batch_options(command, options->batch);
  add_target_options(command, options->target);
  add_pass_options(command, options->passes);
  command
      .add_option("-o,--out-dir", options->folder, "Write each lowered entry point to a file here")
      ->type_name("DIR");
  add_emit_option(command, options->form);
  command.add_flag(
      "--round-trip", options->round_trip,
      "Check that the IR comes back equal from both stored forms, before and after the passes");
  command.add_flag("--check-spirv", options->check_spirv,
                   "Write SPIR-V, validate it and read it back");
  command.callback([options] {
    if (options->passes.driver.backend)
      options->batch.reading.linking.emplace();
    check(*options);
  });
}

} // namespace weft::tools
