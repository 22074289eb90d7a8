// weft verify: runs each shader as read and as lowered, and compares the results.
#include "tools/commands/options.h"
#include "tools/input/text.h"

#include <weft/verify_target.h>

#include <fmt/core.h>

namespace weft::tools {
namespace {

struct VerifyArguments {
  BatchOptions batch;
  TargetOptions target;
  PassOptions passes;
  uint64_t seed = eval::VerifyOptions().seed;
  uint64_t fuel = eval::VerifyOptions().run.fuel;
};

std::vector<eval::Transformation> named_passes(const std::string &names,
                                               const PipelineOptions &pipeline) {
  std::vector<eval::Transformation> passes;
  for (const std::string_view name : split(names == "none" ? std::string_view() : names, ","))
    passes.push_back({std::string(name), [name, &pipeline](Shader &shader) {
                        return run_passes(shader, name, pipeline);
                      }});
  return passes;
}

void set_verdict(const eval::Verdict &verdict, Record &record) {
  record.message = verdict.message();
  if (verdict.status == eval::Status::ok) {
    record.message += fmt::format("; {:.0f}% of the instructions ran", 100 * verdict.coverage);
  } else if (verdict.status == eval::Status::skipped) {
    record.status = Status::skipped;
  } else {
    record.status = Status::mismatch;
    record.cause = verdict.pass + " changes the result";
  }
}

void verify_batch(const VerifyArguments &options) {
  const Target target = load_target(options.target, options.passes);
  const std::optional<std::string> &names = options.passes.passes;
  const Batch batch(options.batch, settings_files(options.target, options.passes));
  const bool passed = batch.run([&](Shader &shader, Record &record) {
    const DriverSetup driver(options.passes.driver, target, shader.stage());
    const PipelineOptions pipeline = pipeline_options(options.passes, target, driver);
    eval::VerifyOptions checking = verify_options(pipeline);
    checking.seed = options.seed;
    checking.run.fuel = options.fuel;
    if (names)
      checking.tolerance.arithmetic = contains(*names, "expand_functions");
    set_verdict(*(names ? eval::verify_passes(shader, named_passes(*names, pipeline), checking)
                        : verify_pipeline(shader, pipeline, checking)),
                record);
  });
  if (!passed)
    throw CLI::RuntimeError();
}

} // namespace

void declare_verify(CLI::App &command) {
  command.description("Run each shader as read and as lowered, and compare the results");
  command.footer(R"(Examples:
  # Check a GPU's lowering of a folder of shaders
  weft verify shaders/ --target v3d
  # The same with other inputs, and every sample packed
  weft verify shaders/ --target v3d --packing 16 --seed 7)");
  const auto options = std::make_shared<VerifyArguments>();
  add_batch_options(command, options->batch);
  add_target_options(command, options->target);
  add_pass_options(command, options->passes);
  command.remove_option(command.get_option("--verify-each"));
  command.add_option("--seed", "Decides the inputs; 1 unless given")
      ->type_name("N")
      ->each(
          [options](const std::string &text) { options->seed = parse_number(text, UINT64_MAX); });
  command.add_option("--fuel", "The most instructions in one run, summed over its invocations")
      ->type_name("N")
      ->each(
          [options](const std::string &text) { options->fuel = parse_number(text, UINT64_MAX); });
  command.callback([options] { verify_batch(*options); });
}

} // namespace weft::tools
