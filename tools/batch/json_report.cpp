// Writes a report so that a run that ends early never leaves one that looks complete.
#include "tools/batch/json_report.h"

#include "tools/batch/json_lines.h"

namespace weft::tools {

JsonReport::JsonReport(const std::string &path) : complete_(path) {
  if (!complete_->is_stream())
    partial_.emplace(path, true);
}

void JsonReport::add(const Record &record) {
  complete_rows_ += json_line(record);
  if (partial_)
    partial_rows_ += json_line(record, true);
  has_rows_ = true;
}

void JsonReport::flush() {
  complete_->write(std::exchange(complete_rows_, {}));
  if (partial_)
    partial_->write(std::exchange(partial_rows_, {}));
}

void JsonReport::commit() {
  flush();
  // Its name is about to belong to the complete report, so it must be closed and not removed.
  // Windows does not replace a file that is open.
  if (partial_ && partial_->grows_in_place())
    partial_->commit();
  complete_->commit();
  partial_.reset();
}

void JsonReport::commit_partial() {
  flush();
  OutputFile &file = partial_ ? *partial_ : *complete_;
  if (!partial_ || !has_rows_) // no other row is marked as partial
    file.write(
        json_line({.status = Status::skipped, .message = "the run did not come to its end"}, true));
  file.commit();
  complete_.reset();
}

void JsonReport::abandon() {
  if (complete_->is_stream())
    commit_partial();
}

} // namespace weft::tools
