// Puts what the threads finish back in order, and passes it to the terminal and the reports.
#pragma once

#include "tools/batch/json_report.h"
#include "tools/batch/junit.h"
#include "tools/batch/summary.h"
#include "tools/batch/work_queue.h"

namespace weft::tools {

// The result of one Work item.
struct Outcome {
  Place place;
  bool is_last = false;
  bool passed_over = false;
  std::vector<Record> records = {};
  double seconds = 0;
};

// For one thread at a time. All calls throw std::runtime_error when they cannot write.
class Results {
public:
  Results(const BatchOptions &options, size_t file_count);

  void add(Outcome outcome);
  // Writes out the whole rows so far, and shows progress.
  void flush();
  // Reports what is still waiting, and ends the reports. Gives whether the run passed.
  bool finish(bool interrupted);
  // Takes the place of finish() when the run has thrown an exception.
  void abandon();

private:
  void report(const Outcome &outcome);
  void write_waiting();

  const BatchOptions &options_;
  size_t file_count_;
  Expectations expectations_;
  std::FILE *stream_; // for a person: standard output, unless a report goes there
  std::optional<JsonReport> report_;
  std::optional<JunitReport> junit_;
  Summary summary_;

  Place next_;
  std::map<Place, Outcome> early_;
  std::string lines_;
  bool shows_progress_ = false;
  std::exception_ptr unprinted_;
};

} // namespace weft::tools
