// Reports as JSON Lines: one object to a line, one line to a record.
#pragma once

#include "tools/batch/record.h"

#include <functional>

namespace weft::tools {

// With its newline. `is_partial` marks it as a row of a report that is not complete.
std::string json_line(const Record &record, bool is_partial = false);

// Only `file` and `status` must be there. Blank lines and those that start with '#' are passed
// over. Throws std::runtime_error, naming the file and the line, also for a partial report.
void read_json_lines(const std::string &path, const std::function<void(const Record &)> &take);

} // namespace weft::tools
