// Puts what the threads finish back in order, and passes it to the terminal and the reports.
#include "tools/batch/results.h"

#include "tools/cli/terminal.h"
#include "tools/input/printable.h"

#include <fmt/format.h>

namespace weft::tools {
namespace {

bool is_standard_output(const std::string &path) { return path == "-" || path == "/dev/stdout"; }

} // namespace

Results::Results(const BatchOptions &options, size_t file_count)
    : options_(options), file_count_(file_count), expectations_(options.expectations),
      stream_(is_standard_output(options.report) || is_standard_output(options.junit) ? stderr
                                                                                      : stdout) {
  if (!options.report.empty())
    report_.emplace(options.report);
  if (!options.junit.empty())
    junit_.emplace(options.junit, "weft " + options.command);
}

void Results::add(Outcome outcome) {
  early_.emplace(outcome.place, std::move(outcome));
  for (auto first = early_.begin(); first != early_.end() && first->first == next_;
       first = early_.erase(first)) {
    report(first->second);
    next_ = first->second.is_last ? Place{next_.file + 1, 0} : Place{next_.file, next_.source + 1};
  }
}

void Results::report(const Outcome &outcome) {
  if (outcome.passed_over)
    summary_.pass_over();
  for (const Record &record : outcome.records) {
    const Verdict verdict = expectations_.judge(record);
    summary_.add(record, verdict);
    if (report_)
      report_->add(record);
    if (junit_)
      junit_->add(record, verdict, outcome.seconds / static_cast<double>(outcome.records.size()));
    if (verdict == Verdict::fixed || (verdict == Verdict::failed && !options_.quiet))
      lines_ += fmt::format("{}: {}: {}\n", printable_line(record.title()),
                            paint(stream_, Colour::red, name_of(record.status)),
                            verdict == Verdict::fixed ? "no longer refused; update the expectations"
                                                      : printable(record.message));
  }
}

void Results::write_waiting() {
  if (std::exchange(shows_progress_, false))
    std::fputs("\r\x1b[K", stderr);
  const std::string lines = std::exchange(lines_, {});
  try {
    if (stream_ == stderr)
      std::fputs(lines.c_str(), stderr);
    else if (!lines.empty() && !unprinted_)
      write_file("-", lines);
  } catch (const std::runtime_error &) {
    if (!report_ && !junit_)
      throw;
    unprinted_ = std::current_exception(); // the reports are still worth finishing
  }
}

void Results::flush() {
  if (report_)
    report_->flush();
  write_waiting();
  shows_progress_ = !options_.quiet && is_terminal(stderr);
  if (shows_progress_)
    fmt::print(stderr, "{}/{} files, {} checked, {} failed", next_.file, file_count_,
               summary_.records(), summary_.failures());
}

bool Results::finish(bool interrupted) {
  for (const auto &[place, outcome] : early_)
    report(outcome);
  const std::string undone = interrupted ? "the run was interrupted"
                             : summary_.only_skipped()
                                 ? "nothing was verified: every shader was skipped or refused"
                                 : "";
  if (report_)
    interrupted ? report_->commit_partial() : report_->commit();
  if (junit_)
    junit_->commit(undone);
  lines_ += summary_.text(stream_, undone.empty());
  write_waiting();
  if (unprinted_)
    std::rethrow_exception(unprinted_);
  if (!undone.empty() && !interrupted)
    print_error(undone);
  return summary_.failures() == 0 && undone.empty();
}

void Results::abandon() {
  if (report_)
    report_->abandon();
}

} // namespace weft::tools
