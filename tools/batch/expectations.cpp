// The refusals that a run already knows of, so that only a change fails it.
#include "tools/batch/expectations.h"

#include "tools/batch/json_lines.h"

namespace weft::tools {

Expectations::Expectations(const std::string &path) {
  if (!path.empty())
    read_json_lines(path, [&](const Record &row) { rows_[row.key()] = row.status; });
}

Verdict Expectations::judge(const Record &record) const {
  // A name that a row leaves out matches any name. The most specific row is found first.
  Record expected;
  bool is_listed = false;
  for (uint32_t left_out = 0; left_out < 16 && !rows_.empty(); ++left_out) {
    const auto kept = [&](uint32_t bit, const std::string &name) {
      return (left_out & bit) != 0 ? "" : name;
    };
    const Record pattern{record.file, kept(8, record.shader), kept(4, record.variant),
                         kept(2, record.entry), kept(1, record.stage)};
    if (const auto row = rows_.find(pattern.key()); row != rows_.end()) {
      expected.status = row->second;
      is_listed = true;
      break;
    }
  }
  if (record.failed())
    return record.status == expected.status ? Verdict::known : Verdict::failed;
  if (expected.failed())
    return Verdict::fixed;
  if (record.status == Status::ok)
    return Verdict::passed;
  return is_listed && expected.status == Status::ok ? Verdict::failed : Verdict::skipped;
}

} // namespace weft::tools
