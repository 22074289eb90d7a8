// The threads that judge the sources of a batch, and how a signal ends them.
#include "tools/batch/results.h"
#include "tools/cli/terminal.h"
#include "tools/load/module.h"
#include "tools/system/system.h"

#include <fmt/format.h>

#include <csignal>
#include <thread>

namespace weft::tools {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::atomic<int> caught_signal = 0;

void count_instructions(const Shader &shader, Record &record) {
  for (const Value v : shader.walk()) {
    record.instructions += shader.is(v, Trait::structure) ? 0 : 1;
    record.textures += shader.is(v, Trait::texture) ? 1 : 0;
  }
  record.counts = count_code(shader);
}

std::vector<Record> judge_source(Context &context, const Source &source, const Input &input,
                                 const ReadSettings &settings, const Judge &judge) {
  Record whole{input.path, source.name, source.variant,
               source.is_recorded_stage() ? source.uses[0].entry : "",
               source.stage ? std::string(stage_name(*source.stage)) : ""};
  std::vector<Record> records;
  try {
    const Result<> loaded = attempt([&] {
      const Module module(context, source, settings);
      for (const Use &entry : module.entries()) {
        Record &record =
            records.emplace_back(Record{input.path, source.name, entry.pipeline, entry.entry,
                                        std::string(stage_name(*entry.stage))});
        const Result<> judged = attempt([&] {
          Shader shader = module.read(entry);
          judge(shader, record, {source, module, entry});
          count_instructions(shader, record);
          if (!module.note().empty())
            record.message += (record.message.empty() ? "" : "; ") + module.note();
        });
        if (!judged)
          record.refuse(judged.error());
      }
    });
    if (loaded)
      return records;
    whole.refuse(loaded.error());
  } catch (const Unreadable &failure) {
    whole.status = Status::unreadable;
    whole.message = failure.what();
  }
  records.push_back(std::move(whole));
  return records;
}

// The workers judge and take turns to report. The calling thread keeps time and waits for signals.
class Run {
public:
  Run(const BatchOptions &options, const std::vector<Input> &inputs, const OverwriteGuard &guard,
      const Judge &judge)
      : options_(options), inputs_(inputs), guard_(guard), judge_(judge),
        queue_(inputs_, options.reading), results_(options, inputs_.size()) {}

  bool run() {
    catch_interruptions([](int signal) { caught_signal = signal; });
    std::vector<std::jthread> workers;
    try {
      for (uint32_t i = options_.jobs; i > 0; --i) {
        const std::lock_guard lock(mutex_);
        workers.emplace_back([this](const std::stop_token &stop) { work(stop); });
        ++working_;
      }
      wait_for_workers();
    } catch (...) {
      workers.clear();
      results_.abandon();
      throw;
    }
    const std::lock_guard turn(reporting_);
    report_finished();
    const bool interrupted = caught_signal != 0;
    if (!interrupted && !found_work_)
      refuse_empty_run();
    const bool passed = results_.finish(interrupted);
    if (interrupted)
      print_note("interrupted; the results are of what had finished");
    if (caught_signal != 0)
      std::raise(caught_signal);
    return passed;
  }

private:
  void wait_for_workers() {
    while (still_working_after(100ms) && caught_signal == 0) {
      const std::lock_guard turn(reporting_);
      report_finished();
      results_.flush();
    }
    // The workers get a moment to remove their temporary files, but one may be waiting for input.
    if (caught_signal != 0)
      still_working_after(1s);
  }

  [[noreturn]] void refuse_empty_run() const {
    if (options_.reading.chooses())
      throw std::runtime_error("nothing fits --entry, --stage, --shader and --variant as given");
    throw UsageError(fmt::format("there is no shader to {} in {}", options_.command,
                                 counted(inputs_.size(), "file")));
  }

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

  Outcome perform(Context &context, Work &work) {
    Outcome outcome{work.place, work.is_last};
    const bool is_ours =
        (work.place.file + work.place.source) % options_.shard_count == options_.shard;
    outcome.passed_over = is_ours && !work.source && work.place.source == 0;
    if (!work.source)
      return outcome;
    guard_.protect_source(*work.source, options_.reading.glsl);
    if (!may_select(options_.reading, *work.source))
      return outcome;
    const Input &input = inputs_[work.place.file];
    if (!work.source->version)
      work.source->version = input.version;
    if (!is_ours) {
      if (!found_work_ && has_work(context, *work.source, input))
        found_work_ = true;
      return outcome;
    }
    const Clock::time_point start = Clock::now();
    outcome.records = judge_source(context, *work.source, input, options_.reading, judge_);
    outcome.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (!found_work_ && !outcome.records.empty())
      found_work_ = true;
    return outcome;
  }

  // Whether the shard that gets this source will report on it.
  bool has_work(Context &context, const Source &source, const Input &input) const {
    return !options_.reading.chooses() || !judge_source(context, source, input, options_.reading,
                                                        [](Shader &, Record &, const Origin &) {})
                                               .empty();
  }

  // A worker waits for its turn to report only when much has piled up, as behind a full pipe.
  void hand_in(Outcome outcome) {
    if (caught_signal != 0) // the signal may have ended glslang, which would look like a refusal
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

  // Waits for the workers, and returns whether any is still running. Throws what a worker threw.
  bool still_working_after(Clock::duration wait) {
    std::unique_lock lock(mutex_);
    const bool ended = stopped_.wait_for(lock, wait, [&] { return working_ == 0 || failure_; });
    if (failure_)
      std::rethrow_exception(failure_);
    return !ended;
  }

  static constexpr size_t worth_reporting = 32;
  static constexpr size_t most_waiting = 4096;

  const BatchOptions &options_;
  const std::vector<Input> &inputs_;
  const OverwriteGuard &guard_;
  const Judge &judge_;
  WorkQueue queue_;
  std::atomic<bool> found_work_ = false; // in any shard, since a single shard may be empty

  std::mutex reporting_;
  Results results_;

  std::mutex mutex_; // guards the members below
  std::condition_variable stopped_;
  std::vector<Outcome> finished_;
  uint32_t working_ = 0;
  std::exception_ptr failure_;
};

} // namespace

bool Batch::run(const Judge &judge) const { return Run(options_, inputs_, guard_, judge).run(); }

} // namespace weft::tools
