// The counts of a run, with its refusals grouped by cause, and its coverage.
#pragma once

#include "tools/batch/expectations.h"

#include <cstdio>

namespace weft::tools {

class Summary {
public:
  void add(const Record &record, Verdict verdict);
  void pass_over() { ++passed_over_; }

  uint64_t records() const { return records_; }
  uint64_t failures() const { return count(Verdict::failed) + count(Verdict::fixed); }
  // Whether some shaders were skipped, and no other was run.
  bool only_skipped() const {
    return count(Status::skipped) != 0 &&
           count(Status::ok) + count(Status::mismatch) + count(Status::low_coverage) == 0;
  }
  // Coloured to suit `stream`: green only if nothing failed and the run `did_its_work`.
  std::string text(std::FILE *stream, bool did_its_work) const;

private:
  struct Group {
    uint64_t count = 0;
    std::string cause;
    std::string first; // its title
  };

  uint64_t count(Verdict verdict) const { return verdicts_[static_cast<size_t>(verdict)]; }
  uint64_t count(Status status) const { return statuses_[static_cast<size_t>(status)]; }
  std::string causes() const;
  std::string coverage() const;

  uint64_t records_ = 0;
  uint64_t passed_over_ = 0;
  uint64_t statuses_[count_of<Status>] = {};
  uint64_t verdicts_[static_cast<size_t>(Verdict::fixed) + 1] = {};
  std::map<std::string, Group> groups_;
  std::map<uint32_t, uint64_t> coverages_; // how many records have each coverage
  std::string least_covered_;              // its title
};

} // namespace weft::tools
