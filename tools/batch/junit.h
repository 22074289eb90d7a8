// The JUnit report: one suite, with a test case for each record.
#pragma once

#include "tools/batch/expectations.h"
#include "tools/input/files.h"

#include <cstdio>
#include <memory>

namespace weft::tools {

// All calls throw std::runtime_error when they cannot write.
class JunitReport {
public:
  JunitReport(const std::string &path, std::string suite);

  void add(const Record &record, Verdict verdict, double seconds);
  // Unless `error` is empty, one more case gives it as the reason why the whole run fails.
  void commit(std::string_view error);

private:
  struct Closer {
    void operator()(std::FILE *file) const { std::fclose(file); }
  };

  OutputFile file_;
  std::string suite_;
  // The counts come first in the report, so the cases wait on disk.
  std::unique_ptr<std::FILE, Closer> cases_;
  uint64_t tests_ = 0;
  uint64_t failures_ = 0;
  uint64_t skipped_ = 0;
  double seconds_ = 0;
};

} // namespace weft::tools
