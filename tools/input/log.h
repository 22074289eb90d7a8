// Takes each SpirVAssemblySource from a dEQP log, which is given piece by piece.
#pragma once

#include "tools/input/source.h"

#include <map>

namespace weft::tools {

// It is no XML parser, because a log is no XML: each test case is a document of its own between
// lines that start with '#', and a crash cuts one off anywhere. What is not whole is dropped.
class LogParser {
public:
  // A source of more than `largest_source` bytes comes out as an error.
  explicit LogParser(size_t largest_source = SIZE_MAX) : largest_source_(largest_source) {}

  // Takes more decoded text, and appends the sources that it completes.
  void feed(std::string_view text, std::vector<Source> &sources);

private:
  size_t markup(std::string_view text, std::vector<Source> &sources);
  size_t directive(std::string_view text);
  size_t tag(std::string_view text, std::vector<Source> &sources);
  void pass(std::string_view text);
  void start_case(std::string_view name);
  Source finish_source();

  size_t largest_source_;
  std::string pending_; // markup whose end has not come yet
  uint64_t line_ = 1;
  std::string case_;
  std::string section_;
  std::map<std::string, uint32_t> sources_in_section_;
  std::optional<Source> open_;
};

} // namespace weft::tools
