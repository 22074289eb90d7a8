// Takes each SpirVAssemblySource from a dEQP log, which is given piece by piece.
#pragma once

#include "tools/input/source.h"

#include <libxml/parser.h>

#include <map>
#include <memory>

namespace weft::tools {

// A log holds an XML document for each test case, between lines that start with '#', and a crash
// can cut one off anywhere. This class finds where the documents start, and libxml2 parses them.
// A source that is cut off is dropped, and one that is not well-formed comes out as an error.
class LogParser {
public:
  // A source of more than `largest_source` bytes comes out as an error.
  explicit LogParser(size_t largest_source = SIZE_MAX) : largest_source_(largest_source) {}
  LogParser(const LogParser &) = delete;
  LogParser &operator=(const LogParser &) = delete;

  // Takes more decoded text, and returns the sources that it completes.
  std::vector<Source> feed(std::string_view text);
  std::vector<Source> finish() { return feed("\n"); }

private:
  void split_documents(std::string_view text);
  void boundary(std::string_view markup);
  void parse(std::string_view xml);
  void start_element(std::string_view name, std::span<const xmlChar *> attributes);
  void end_element(std::string_view name);
  void characters(std::string_view text);
  void refuse_source(ErrorKind kind, std::string cause);
  void start_case(std::string_view name);

  size_t largest_source_;
  std::string pending_; // a line whose end has not come yet
  uint64_t line_ = 1;
  std::shared_ptr<xmlParserCtxt> parser_; // null between documents
  uint32_t depth_ = 0;
  bool saw_element_ = false;

  std::string case_;
  std::string section_;
  std::map<std::string, uint32_t> sources_in_section_;
  std::optional<Source> open_;
  std::vector<Source> complete_;
};

} // namespace weft::tools
