// Takes each SpirVAssemblySource from a dEQP log, which is given piece by piece.
#include "tools/input/log.h"

#include "support/fail.h"
#include "tools/input/printable.h"
#include "tools/input/text.h"

#include <algorithm>

namespace weft::tools {
namespace {

constexpr size_t longest_held_line = size_t{1} << 20;
constexpr uint32_t deepest_element = 256;

constexpr std::string_view begin_case = "#beginTestCaseResult";
constexpr std::string_view end_source = "</SpirVAssemblySource>";
constexpr std::string_view end_section = "</Section>";
// Where a document starts or ends, and where parsing can resume in a damaged one.
constexpr std::string_view boundaries[] = {
    begin_case,         "#endTestCaseResult", "#terminateTestCaseResult", "<?xml ",
    "<TestCaseResult ", "<Section ",          "<SpirVAssemblySource",     end_source,
    end_section};

size_t find_boundary(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at)
    if (text[at] == '<' || text[at] == '#')
      for (const std::string_view boundary : boundaries)
        if (text.substr(at).starts_with(boundary))
          return at;
  return text.size();
}

const char *chars(const xmlChar *text) { return reinterpret_cast<const char *>(text); }

// libxml2 gives five pointers for each: name, prefix, namespace, and the value's start and end.
std::string attribute(std::span<const xmlChar *> attributes, std::string_view name) {
  for (size_t i = 0; i < attributes.size(); i += 5)
    if (chars(attributes[i]) == name)
      return {attributes[i + 3], attributes[i + 4]};
  return {};
}

} // namespace

// Whole lines are passed on, so that no boundary and no character is split. A very long line is
// passed on up to the last place where a boundary may start.
std::vector<Source> LogParser::feed(std::string_view text) {
  pending_ += text;
  size_t end = pending_.rfind('\n') + 1;
  if (pending_.size() - end > longest_held_line) {
    const size_t markup = std::min(pending_.find_last_of("<#"), pending_.size());
    end = pending_.size() - markup < longest_held_line / 2 ? markup : pending_.size();
  }
  // dEQP copies a driver's messages as they are, with bytes that XML does not allow. The assembler
  // takes one backslash off a string, so each is spelt with two.
  split_documents(printable(std::string_view(pending_).substr(0, end), R"(\\x)"));
  pending_.erase(0, end);
  return std::exchange(complete_, {});
}

void LogParser::split_documents(std::string_view text) {
  for (size_t start = 0; (start = find_boundary(text)) < text.size();) {
    parse(text.substr(0, start));
    text.remove_prefix(start);
    const size_t end =
        std::min(text.find_first_of(text[0] == '#' ? "\n<#" : "\n<>", 1), text.size());
    const std::string_view markup = text.substr(0, text.substr(end, 1) == ">" ? end + 1 : end);
    boundary(markup);
    text.remove_prefix(markup.size());
  }
  parse(text);
}

void LogParser::boundary(std::string_view markup) {
  if (markup.starts_with('#')) {
    parser_.reset();
    start_case(markup.starts_with(begin_case) ? trim(markup.substr(begin_case.size())) : "");
  } else if (markup.starts_with("<?")) {
    parser_.reset();
  } else if (markup == end_section) {
    parse(markup);
    section_.clear(); // also when the parser has failed inside it, as on dEQP's &ESC;
  } else if (markup == end_source) {
    parse(markup);
    if (!open_)
      return;
    const xmlError *const error = xmlCtxtGetLastError(parser_.get());
    refuse_source(ErrorKind::malformed, join({"the source is not well-formed XML: ",
                                              error != nullptr && error->message != nullptr
                                                  ? trim(error->message)
                                                  : "it has a '&' or a '<' that is not escaped"}));
    end_element("SpirVAssemblySource");
  } else {
    saw_element_ = false;
    parse(markup);
    if (saw_element_)
      return;
    parser_.reset(); // it has failed, or still waits for the end of some damaged markup
    parse(markup);
  }
}

void LogParser::parse(std::string_view xml) {
  if (!parser_) {
    xmlInitParser();
    xmlSAXHandler events = {};
    events.initialized = XML_SAX2_MAGIC;
    events.startElementNs = [](void *self, const xmlChar *name, auto, auto, int, auto, int count,
                               int, const xmlChar **attributes) {
      static_cast<LogParser *>(self)->start_element(chars(name), {attributes, 5 * size_t(count)});
    };
    events.endElementNs = [](void *self, const xmlChar *name, auto, auto) {
      static_cast<LogParser *>(self)->end_element(chars(name));
    };
    events.characters = [](void *self, const xmlChar *text, int size) {
      static_cast<LogParser *>(self)->characters({chars(text), size_t(size)});
    };
    events.ignorableWhitespace = events.cdataBlock = events.characters;
    events.serror = [](void *, auto) {};
    // With this root element around it, a document cannot declare a DTD. So XML_PARSE_NOENT expands
    // only the predefined entities, and nothing is ever loaded.
    constexpr std::string_view root = "<log>";
    parser_.reset(xmlCreatePushParserCtxt(&events, this, root.data(), root.size(), nullptr),
                  xmlFreeParserCtxt);
    if (!parser_)
      throw std::bad_alloc();
    xmlCtxtUseOptions(parser_.get(), XML_PARSE_NONET | XML_PARSE_NOENT);
    depth_ = 0;
    open_.reset();
  }
  line_ += count_newlines(xml);
  if (!xml.empty())
    xmlParseChunk(parser_.get(), xml.data(), static_cast<int>(xml.size()), 0);
}

void LogParser::start_element(std::string_view name, std::span<const xmlChar *> attributes) {
  if (++depth_ > deepest_element)
    return xmlStopParser(parser_.get());
  if (name == "SpirVAssemblySource") {
    open_ = Source{.form = Form::assembly, .first_line = line_};
  } else if (name == "Section") {
    section_ = attribute(attributes, "Name");
  } else if (name == "TestCaseResult") {
    if (const std::string path = attribute(attributes, "CasePath"); !path.empty())
      start_case(path);
  } else {
    if (open_)
      refuse_source(ErrorKind::malformed, join({"the source has the element <", name, "> in it"}));
    return;
  }
  saw_element_ = true;
}

void LogParser::end_element(std::string_view name) {
  --depth_;
  if (name == "Section") {
    section_.clear();
  } else if (name == "TestCaseResult") {
    start_case({});
  } else if (name == "SpirVAssemblySource" && open_) {
    if (open_->error || !trim(open_->content).empty()) {
      open_->name = case_;
      open_->variant = section_ + repeat_mark(++sources_in_section_[section_]);
      complete_.push_back(std::move(*open_));
    }
    open_.reset();
  }
}

void LogParser::characters(std::string_view text) {
  if (!open_ || open_->error)
    return;
  open_->content += text;
  if (open_->content.size() > largest_source_)
    refuse_source(ErrorKind::limit, join({"more than ", largest_source_,
                                          " bytes of assembly (Limits::module_bytes)"}));
}

void LogParser::refuse_source(ErrorKind kind, std::string cause) {
  open_->content = {};
  if (!open_->error)
    open_->error = Error{kind, std::move(cause), {}, join({"line ", open_->first_line})};
}

void LogParser::start_case(std::string_view name) {
  case_ = name;
  section_.clear();
  sources_in_section_.clear();
  open_.reset();
}

} // namespace weft::tools
