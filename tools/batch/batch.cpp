// The options of a batch, and the checks that come before it runs.
#include "tools/batch/batch.h"

#include "tools/batch/inputs.h"
#include "tools/batch/workers.h"
#include "tools/commands/options.h"
#include "tools/input/text.h"

#include <fmt/core.h>

#include <sched.h>
#include <thread>

namespace weft::tools {
namespace {

constexpr uint32_t most_jobs = 1024;

uint32_t usable_cores() {
#ifdef CPU_COUNT
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0)
    return static_cast<uint32_t>(CPU_COUNT(&cores));
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

void set_shard(BatchOptions &options, std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<uint64_t> index = to_number(text.substr(0, slash));
  const std::optional<uint64_t> count = to_number(text.substr(slash + 1));
  if (slash == std::string_view::npos || !index || !count || *count == 0 || *count > UINT32_MAX ||
      *index > *count)
    throw UsageError(fmt::format("expected I/N with I from 1 to N, not '{}'", text));
  // Counting from 0 to N - 1 covers the run too.
  options.shard_count = static_cast<uint32_t>(*count);
  options.shard = static_cast<uint32_t>((*index + *count - 1) % *count);
}

} // namespace

void add_batch_options(Command &command, BatchOptions &options) {
  options.command = command.name;
  command.add({.names = "PATH",
               .value = "FILE|DIR",
               .help = "Files of any kind that translate takes, and folders to search",
               .set = store(options.paths),
               .repeats = true});
  command.add(
      {.names = "--list",
       .value = "FILE",
       .help = "More paths: one to a line, or a table with the columns path, tier and spirv",
       .set = store(options.lists),
       .repeats = true});
  command.add({.names = "--tier",
               .value = "A,B,...",
               .help = "Only the table's rows of these tiers",
               .set =
                   [&](const std::string &list) {
                     for (const std::string_view tier : split(list, ","))
                       options.tiers.emplace_back(tier);
                   },
               .repeats = true});
  command.add(
      {"--report", "FILE", "Write a JSON object for each entry point", store(options.report)});
  command.add({"--junit", "FILE", "Write a JUnit report", store(options.junit)});
  command.add({"--expect", "FILE",
               "Known refusals, as rows of a report; only a change fails the run",
               store(options.expectations)});
  command.add(
      {"-j,--jobs", "N", "Threads; one for each core unless given", [&](const std::string &text) {
         options.jobs = static_cast<uint32_t>(parse_number(text, most_jobs));
       }});
  command.add({"--shard", "I/N", "Do only part I of N",
               [&](const std::string &text) { set_shard(options, text); }});
  command.add({"-q,--quiet", "", "Print only the summary", store(options.quiet)});
  add_read_options(command, options.reading);
}

Batch::Batch(BatchOptions options, std::vector<std::string> settings_files,
             const std::string &output_folder)
    : options_(std::move(options)), guard_({{"--report", options_.report},
                                            {"--junit", options_.junit},
                                            {"--out-dir", output_folder}}),
      settings_files_(std::move(settings_files)) {
  if (options_.jobs == 0)
    options_.jobs = usable_cores();
  settings_files_.insert(settings_files_.end(), options_.lists.begin(), options_.lists.end());
  if (!options_.expectations.empty())
    settings_files_.push_back(options_.expectations);
  for (const std::string &file : settings_files_)
    guard_.protect_input(file);
  inputs_ = find_inputs(options_);
  for (const Input &input : inputs_)
    input.named ? guard_.protect_input(input.path) : guard_.protect_found(input.path);
  guard_.protect_shaders();
}

std::vector<std::string> Batch::files_read() const {
  std::vector<std::string> files = settings_files_;
  for (const Input &input : inputs_)
    files.push_back(input.path);
  return files;
}

int Batch::run(const Judge &judge) const { return run_workers(options_, inputs_, guard_, judge); }

} // namespace weft::tools
