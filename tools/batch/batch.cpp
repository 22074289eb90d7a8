// The options of a batch, and the threads that run it.
#include "tools/batch/batch.h"

#include "tools/batch/results.h"
#include "tools/cli/terminal.h"
#include "tools/commands/options.h"
#include "tools/load/module.h"

#include <fmt/core.h>

#include <csignal>
#include <sched.h>
#include <thread>

namespace weft::tools {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr uint32_t most_jobs = 1024;

std::atomic<int> caught_signal = 0;

// The first signal asks the run to wind up, and a second ends it at once.
void catch_interruptions() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    if (struct sigaction before = {};
        sigaction(signal, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction(signal, &action, nullptr);
}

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

void count_instructions(const Shader &shader, Record &record) {
  for (const Value v : shader.walk()) {
    record.instructions += shader.is(v, Trait::structure) ? 0 : 1;
    record.textures += shader.is(v, Trait::texture) ? 1 : 0;
  }
}

std::vector<Record> judge_source(Context &context, const Source &source, const Input &input,
                                 const ReadSettings &settings, const Judge &judge) {
  Record whole{input.path, source.name, source.variant};
  std::vector<Record> records;
  const Result<> loaded = attempt([&] {
    const Module module(context, source, settings);
    for (const Use &entry : module.entries()) {
      Record &record =
          records.emplace_back(Record{input.path, source.name, entry.pipeline, entry.entry,
                                      std::string(stage_name(*entry.stage))});
      const Result<> judged = attempt([&] {
        Shader shader = module.read(entry);
        judge(shader, record);
        count_instructions(shader, record);
      });
      if (!judged)
        record.refuse(judged.error());
    }
  });
  if (!loaded) {
    whole.stage = source.stage ? stage_name(*source.stage) : "";
    whole.refuse(loaded.error());
    records.push_back(std::move(whole));
  }
  return records;
}

// The workers judge and take turns to report. The calling thread keeps time and waits for signals.
class Run {
public:
  Run(const BatchOptions &options, const Judge &judge)
      : options_(options), judge_(judge), inputs_(find_inputs(options)),
        queue_(inputs_, options.reading.limits), results_(options, inputs_.size()) {}

  int run() {
    catch_interruptions();
    std::vector<std::jthread> workers;
    for (uint32_t i = options_.jobs; i > 0; --i) {
      const std::lock_guard lock(mutex_);
      workers.emplace_back([this](const std::stop_token &stop) { work(stop); });
      ++working_;
    }
    while (goes_on_after(100ms) && caught_signal == 0) {
      const std::lock_guard turn(reporting_);
      report_finished();
      results_.flush();
    }
    // The workers get a moment to remove their temporary files, but one may be waiting for input.
    if (caught_signal != 0)
      goes_on_after(1s);
    const std::lock_guard turn(reporting_);
    report_finished();
    const bool passed = results_.finish();
    if (caught_signal != 0) {
      print_note("interrupted; the results are of what had finished");
      std::raise(caught_signal);
    }
    if (results_.empty() && options_.reading.chooses() && options_.shard_count == 1)
      throw std::runtime_error("nothing fits --entry, --stage, --shader and --variant as given");
    return passed ? exit_ok : exit_failed;
  }

private:
  void work(const std::stop_token &stop) {
    std::exception_ptr failure;
    try {
      Context context;
      context.limits = options_.reading.limits;
      while (!stop.stop_requested() && caught_signal == 0) {
        std::optional<Work> work = queue_.take();
        if (!work)
          break;
        hand_in(perform(context, *work));
      }
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure_ ? failure_ : failure;
    --working_;
    stopped_.notify_one();
  }

  Outcome perform(Context &context, Work &work) const {
    Outcome outcome{work.place, work.is_last};
    if ((work.place.file + work.place.source) % options_.shard_count != options_.shard)
      return outcome;
    outcome.passed_over = !work.source && work.place.source == 0;
    if (!work.source || !may_select(options_.reading, *work.source))
      return outcome;
    const Input &input = inputs_[work.place.file];
    if (!work.source->version)
      work.source->version = input.version;
    const Clock::time_point start = Clock::now();
    outcome.records = judge_source(context, *work.source, input, options_.reading, judge_);
    outcome.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    return outcome;
  }

  // A worker waits for its turn to report only when much has piled up, as behind a full pipe.
  void hand_in(Outcome outcome) {
    if (caught_signal != 0) // the signal may have ended glslang, and spoilt the outcome
      return;
    std::unique_lock lock(mutex_);
    finished_.push_back(std::move(outcome));
    const size_t waiting = finished_.size();
    lock.unlock();
    if (waiting >= most_waiting) {
      const std::lock_guard turn(reporting_);
      report_finished();
    } else if (waiting >= worth_reporting) {
      if (const std::unique_lock turn(reporting_, std::try_to_lock); turn)
        report_finished();
    }
  }

  // The caller holds `reporting_`.
  void report_finished() {
    std::unique_lock lock(mutex_);
    std::vector<Outcome> outcomes = std::exchange(finished_, {});
    lock.unlock();
    for (Outcome &outcome : outcomes)
      results_.add(std::move(outcome));
  }

  // Whether any worker goes on. Throws what a worker threw.
  bool goes_on_after(Clock::duration wait) {
    std::unique_lock lock(mutex_);
    const bool ended = stopped_.wait_for(lock, wait, [&] { return working_ == 0 || failure_; });
    if (failure_)
      std::rethrow_exception(failure_);
    return !ended;
  }

  static constexpr size_t worth_reporting = 32;
  static constexpr size_t most_waiting = 4096;

  const BatchOptions &options_;
  const Judge &judge_;
  const std::vector<Input> inputs_;
  WorkQueue queue_;

  std::mutex reporting_;
  Results results_;

  std::mutex mutex_; // for the rest
  std::condition_variable stopped_;
  std::vector<Outcome> finished_;
  uint32_t working_ = 0;
  std::exception_ptr failure_;
};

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

int run_batch(BatchOptions options, const Judge &judge) {
  if (options.jobs == 0)
    options.jobs = usable_cores();
  return Run(options, judge).run();
}

} // namespace weft::tools
