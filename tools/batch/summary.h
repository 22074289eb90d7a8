// The counts of a run, with its refusals grouped by cause.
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
  // Coloured to suit `stream`.
  std::string text(std::FILE *stream) const;

private:
  struct Group {
    uint64_t count = 0;
    std::string cause;
    std::string first; // its title
  };

  uint64_t count(Verdict verdict) const { return verdicts_[static_cast<size_t>(verdict)]; }
  std::string causes() const;

  uint64_t records_ = 0;
  uint64_t passed_over_ = 0;
  uint64_t statuses_[count_of<Status>] = {};
  uint64_t verdicts_[static_cast<size_t>(Verdict::fixed) + 1] = {};
  std::map<std::string, Group> groups_;
};

} // namespace weft::tools
