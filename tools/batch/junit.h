// The JUnit report: one suite, with a test case for each record.
#pragma once

#include "tools/batch/expectations.h"
#include "tools/input/files.h"

#include <libxml/xmlwriter.h>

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
  using Attributes = std::initializer_list<std::pair<const char *, std::string_view>>;

  void start(const char *element, Attributes attributes);
  void leaf(const char *element, Attributes attributes, std::string_view text = {});
  // Returns what has been written since the last call.
  std::string take_xml();

  OutputFile file_;
  std::string suite_;
  // The counts come first in the report, so the cases wait on disk.
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> cases_{nullptr, std::fclose};
  std::unique_ptr<xmlBuffer, void (*)(xmlBuffer *)> buffer_{xmlBufferCreate(), xmlBufferFree};
  std::unique_ptr<xmlTextWriter, void (*)(xmlTextWriter *)> writer_{
      xmlNewTextWriterMemory(buffer_.get(), 0), xmlFreeTextWriter};
  uint64_t tests_ = 0;
  uint64_t failures_ = 0;
  uint64_t skipped_ = 0;
  double seconds_ = 0;
};

} // namespace weft::tools
