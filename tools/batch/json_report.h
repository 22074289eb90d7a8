// The file of --report. Its rows are marked as partial until the run is complete.
#pragma once

#include "tools/batch/record.h"
#include "tools/input/files.h"

namespace weft::tools {

// The rows go to two files, and in one of them each row is marked as partial. That one is in place
// during the run if there is no earlier report, so even SIGKILL leaves nothing that looks complete.
// All calls throw std::runtime_error when they cannot write.
class JsonReport {
public:
  explicit JsonReport(const std::string &path);

  void add(const Record &record);
  // Writes out the rows so far.
  void flush();

  // One of these three ends the report.
  void commit();
  void commit_partial();
  // Leaves an earlier file as it was. A stream, which cannot take its rows back, is marked.
  void abandon();

private:
  std::optional<OutputFile> complete_;
  std::optional<OutputFile> partial_; // none for a stream
  std::string complete_rows_;
  std::string partial_rows_;
  bool has_rows_ = false;
};

} // namespace weft::tools
