// The refusals that a run already knows of, so that only a change fails it.
#pragma once

#include "tools/batch/record.h"

#include <map>

namespace weft::tools {

enum class Verdict : uint8_t {
  passed,
  skipped,
  known,  // refused as expected
  failed, // refused, and not as expected; or skipped, and listed as ok
  fixed,  // expected to be refused, and was not
};

inline bool fails_run(Verdict verdict) { return verdict >= Verdict::failed; }

class Expectations {
public:
  // The file is a report, or some of its rows. An empty path gives no expectations.
  explicit Expectations(const std::string &path);

  Verdict judge(const Record &record) const;

private:
  std::map<std::string, Status> rows_; // by Record::key()
};

} // namespace weft::tools
