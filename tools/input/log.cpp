// Takes each SpirVAssemblySource from a dEQP log, which is given piece by piece.
#include "tools/input/log.h"

#include "support/fail.h"
#include "tools/input/encoding.h"
#include "tools/input/text.h"

#include <algorithm>

namespace weft::tools {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t longest_markup = 4096;
constexpr size_t needs_more = 0;

std::optional<uint32_t> entity_code(std::string_view name) {
  constexpr NameList names{"lt, gt, amp, quot, apos"};
  if (const std::optional<uint32_t> index = names.find(name))
    return "<>&\"'"[*index];
  const std::optional<uint64_t> code = name.starts_with("#x")  ? to_number(name.substr(2), 16)
                                       : name.starts_with('#') ? to_number(name.substr(1))
                                                               : std::nullopt;
  return code && *code <= 0x10ffff ? std::optional<uint32_t>(*code) : std::nullopt;
}

std::string unescape(std::string_view xml) {
  std::string text;
  for (size_t at = 0; (at = xml.find('&')) != npos;) {
    text += xml.substr(0, at);
    xml.remove_prefix(at + 1);
    const size_t end = xml.substr(0, 12).find(';');
    const std::optional<uint32_t> code =
        end != npos ? entity_code(xml.substr(0, end)) : std::nullopt;
    append_code_point(text, code.value_or('&'));
    xml.remove_prefix(code ? end + 1 : 0);
  }
  return text += xml;
}

std::string attribute(std::string_view tag, std::string_view name) {
  const size_t at = tag.find(name);
  const size_t open = at == npos ? npos : tag.find_first_of("\"'", at);
  if (open == npos)
    return {};
  const std::string_view rest = tag.substr(open + 1);
  return unescape(rest.substr(0, rest.find(tag[open])));
}

} // namespace

void LogParser::feed(std::string_view text, std::vector<Source> &sources) {
  pending_ += text;
  std::string_view rest = pending_;
  while (true) {
    const auto mark = std::ranges::find_if(rest, [](char c) { return c == '<' || c == '#'; });
    pass({rest.begin(), mark});
    rest = {mark, rest.end()};
    const size_t used = rest.empty() ? needs_more : markup(rest.substr(0, longest_markup), sources);
    if (used == needs_more)
      break;
    rest.remove_prefix(used);
  }
  pending_.erase(0, pending_.size() - rest.size());
}

// Gives the number of bytes dealt with. A '<' or '#' that turns out to be none is plain text.
size_t LogParser::markup(std::string_view text, std::vector<Source> &sources) {
  const bool is_directive = text[0] == '#';
  const size_t end = text.find_first_of(is_directive ? "\n<#" : "><", 1);
  if (end == npos && text.size() < longest_markup)
    return needs_more;
  const std::string_view whole = text.substr(0, end);
  size_t used = 0;
  if (is_directive)
    used = directive(whole);
  else if (end != npos && text[end] == '>' && !contains(whole, "\n#")) // else a crash cut it
    used = tag(whole, sources);
  if (used == 0)
    pass(text.substr(0, 1));
  return std::max<size_t>(used, 1);
}

size_t LogParser::directive(std::string_view text) {
  constexpr std::string_view begin = "#beginTestCaseResult";
  if (text.starts_with(begin))
    start_case(trim(text.substr(begin.size())));
  else if (text.starts_with("#endTestCaseResult") || text.starts_with("#terminateTestCaseResult"))
    start_case({});
  else
    return 0;
  return text.size();
}

// `text` lacks the closing '>'.
size_t LogParser::tag(std::string_view text, std::vector<Source> &sources) {
  const std::string_view name = text.substr(1, text.find_first_of(" \t\n") - 1);
  if (name == "SpirVAssemblySource" && !text.ends_with('/')) {
    open_ = Source{.form = Form::assembly, .first_line = line_ + count_newlines(text)};
  } else if (name == "/SpirVAssemblySource") {
    if (open_ && (open_->error || !trim(open_->content).empty()))
      sources.push_back(finish_source());
    open_.reset();
  } else if (name == "TestCaseResult") {
    if (const std::string path = attribute(text, "CasePath"); !path.empty())
      start_case(path);
  } else if (name == "/TestCaseResult") {
    start_case({});
  } else if (name == "Section" || name == "/Section") {
    section_ = attribute(text, "Name");
  } else {
    return 0;
  }
  line_ += count_newlines(text);
  return text.size() + 1;
}

void LogParser::pass(std::string_view text) {
  line_ += count_newlines(text);
  if (!open_ || open_->error)
    return;
  if (open_->content.size() + text.size() <= largest_source_) {
    open_->content += text;
    return;
  }
  open_->content = {};
  open_->error =
      Error{ErrorKind::limit,
            join({"more than ", largest_source_, " bytes of assembly (Limits::module_bytes)"})};
}

void LogParser::start_case(std::string_view name) {
  case_ = name;
  section_.clear();
  sources_in_section_.clear();
  open_.reset();
}

Source LogParser::finish_source() {
  Source source = std::move(*open_);
  source.content = unescape(source.content);
  source.name = case_;
  source.variant = section_ + repeat_mark(++sources_in_section_[section_]);
  return source;
}

} // namespace weft::tools
