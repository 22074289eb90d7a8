// weft verify: runs each shader as read and as lowered, or beside another module, and compares the
// results.
#include "tools/commands/options.h"
#include "tools/input/text.h"
#include "tools/verify/counterpart.h"
#include "tools/verify/specializations.h"

#include <weft/verify_target.h>

#include <fmt/format.h>

namespace weft::tools {
namespace {

struct VerifyArguments {
  BatchOptions batch;
  TargetOptions target;
  PassOptions passes;
  uint64_t seed = eval::VerifyOptions().seed;
  uint64_t fuel = eval::VerifyOptions().run.fuel;
  std::optional<std::string> against;
  uint64_t min_coverage = 0; // in percent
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

void set_verdict(const SpecializedVerdict &specialized, const VerifyArguments &options,
                 Record &record) {
  const eval::Verdict &verdict = specialized.verdict;
  record.message = verdict.message();
  if (verdict.status == eval::Status::ok) {
    record.coverage = static_cast<uint32_t>(1000 * verdict.coverage + 1e-9);
    record.message += fmt::format("; {}% of the instructions ran", *record.coverage / 10);
  } else if (verdict.status == eval::Status::skipped) {
    record.status = Status::skipped;
    record.cause = verdict.reason;
  } else {
    record.status = Status::mismatch;
    record.cause =
        record.message.substr(0, std::min(record.message.find(" at `"), record.message.find(':')));
  }
  record.message += specialized.note;
  if (verdict.status != eval::Status::mismatch && !verdict.writes_nothing &&
      record.coverage.value_or(0) < 10 * options.min_coverage) {
    record.status = Status::low_coverage;
    record.cause = fmt::format("under {}% of the instructions were checked", options.min_coverage);
  }
}

// Compares one shader with its lowering, or two shaders with each other.
eval::Verdict verify_shaders(const Shaders &shaders, bool is_brief, const VerifyArguments &options,
                             const Target &target, const Source &source) {
  const std::optional<std::string> &names = options.passes.passes;
  DriverChoice choice = options.passes.driver;
  choice.use_recorded_layout(source.layout.get(), shaders[0].stage());
  const DriverSetup driver(choice, target, shaders[0].stage());
  const PipelineOptions pipeline = pipeline_options(options.passes, target, driver);
  eval::VerifyOptions checking = verify_options(pipeline);
  checking.seed = options.seed;
  checking.run.fuel = is_brief ? options.fuel / 4 : options.fuel;
  if (shaders.size() == 2) {
    checking.tolerance.arithmetic = checking.tolerance.races = true;
    return eval::compare(shaders[0], shaders[1], checking);
  }
  if (!names)
    return *verify_pipeline(shaders[0], pipeline, checking);
  const eval::Tolerance named =
      tolerance_for([&](std::string_view pass) { return contains(*names, pass); });
  checking.tolerance.arithmetic = named.arithmetic;
  checking.tolerance.races = named.races;
  if (!contains(*names, "lower_textures")) // which adds the checks
    checking.robustness = {.buffers = checking.robustness.buffers};
  return *eval::verify_passes(shaders[0], named_passes(*names, pipeline), checking);
}

void verify_batch(const VerifyArguments &options) {
  const Target target = load_target(options.target, options.passes);
  std::vector<std::string> files = settings_files(options.target, options.passes);
  std::optional<Counterparts> counterparts;
  if (options.against) {
    files.push_back(*options.against);
    counterparts.emplace(*options.against, options.batch);
  }
  const Batch batch(options.batch, files);
  const bool passed = batch.run([&](Shader &shader, Record &record, const Origin &origin) {
    // The other module may have lost its names, so it gets the ids that they have in this one.
    ReadSettings reading = options.batch.reading;
    reading.specializations = origin.module.typed_values();
    std::optional<Counterpart> other;
    if (counterparts) {
      Source source = counterparts->find(record.file, origin.source);
      batch.guard().protect_source(source, reading.glsl);
      other.emplace(shader.context(), std::move(source), reading, origin.entry);
    }
    const auto with_other = [&](Shader first, const Use &entry) {
      Shaders shaders;
      shaders.push_back(std::move(first));
      if (other)
        shaders.push_back(other->read(entry));
      return shaders;
    };
    SpecializationSearch search{
        origin.entry,
        {},
        {},
        options.seed,
        [&](const Use &entry) { return with_other(origin.module.read(entry), entry); },
        [&](const Shaders &shaders, bool is_brief) {
          return verify_shaders(shaders, is_brief, options, target, origin.source);
        }};
    sort_constants(search, origin.module, other ? &other->module() : nullptr, reading);
    set_verdict(verify_specializations(search, with_other(shader.clone(), origin.entry)), options,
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
  weft verify shaders/ --target v3d --packing 16 --seed 7
  # Check what another tool made of a module
  weft verify shader.spv --against optimized.spv --min-coverage 80)");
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
  command
      .add_option("--against",
                  "Compare with this module, or with those in this folder, and lower nothing")
      ->type_name("FILE|DIR")
      ->excludes("--passes")
      ->each([options](const std::string &path) { options->against = path; });
  command.add_option("--min-coverage", "Fail a shader if a smaller share of its instructions ran")
      ->type_name("PERCENT")
      ->each([options](std::string_view text) {
        options->min_coverage =
            parse_number(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)), 100);
      });
  command.callback([options] {
    if (options->passes.driver.backend && !options->against)
      options->batch.reading.linking.emplace();
    verify_batch(*options);
  });
}

} // namespace weft::tools
