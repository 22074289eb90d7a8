// One row of a report.
#pragma once

#include <weft/counts.h>

namespace weft::tools {

enum class Status : uint8_t {
  ok,
  malformed,
  unsupported,
  limit,
  mismatch,
  skipped,
  unreadable,
  low_coverage
};

struct Record {
  std::string file = {};
  std::string shader = {};  // its name inside a script, a log or a header
  std::string variant = {}; // the pipeline, or the place in a test case
  std::string entry = {};
  std::string stage = {};
  Status status = Status::ok;
  std::string message = {};
  std::string cause = {};    // what the summary groups by; the message if left empty
  uint32_t instructions = 0; // in the shader as the judge left it
  uint32_t textures = 0;
  std::optional<CodeCounts> counts = {}; // none without a shader, or in a report that lacks them
  std::string output = {};               // the file that the shader was written to
  // The instructions that ran, in tenths of a percent, where results were compared.
  std::optional<uint32_t> coverage = {};

  bool failed() const { return status != Status::ok && status != Status::skipped; }
  void refuse(const Error &error);
  // "shader variant entry (stage)", which identifies the record within its file.
  std::string name() const;
  // The file and the name.
  std::string title() const;
  // Equal for the same entry point in two runs, and in a report and the run that wrote it.
  std::string key() const;
};

} // namespace weft::tools

template <>
inline constexpr weft::NameList weft::names_of<weft::tools::Status>{
    "ok, malformed, unsupported, limit, mismatch, skipped, unreadable, low_coverage"};
