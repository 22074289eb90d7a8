// Takes the shaders, and the entry points that the test runs, from VkScript.
#include "tools/input/amber.h"
#include "tools/input/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace weft::tools {
namespace {

// In the order of Stage.
constexpr NameList stage_names{
    "vertex, tessellation control, tessellation evaluation, geometry, fragment, compute"};

struct Section {
  std::string header; // with single spaces
  uint64_t line;      // of the header, from 0
  std::string_view body;
};

std::string single_spaced(std::string_view text) {
  return fmt::to_string(fmt::join(split(text), " "));
}

// GLSL's attributes and subscripts also start with a bracket, but have no such words in it.
std::optional<std::string> header_of(std::string_view line) {
  // Amber ignores whatever follows the last bracket of a line that starts with one.
  const bool is_flush = line.starts_with('[');
  line = trim(line.substr(0, line.find('#')));
  if (is_flush)
    line = line.substr(0, line.rfind(']') + 1);
  if (!line.starts_with('[') || line.starts_with("[[") || !line.ends_with(']'))
    return std::nullopt;
  const std::string header = single_spaced(line.substr(1, line.size() - 2));
  constexpr NameList others{"comment, require, test, indices, vertex data"};
  return contains(header, " shader") || others.find(header) ? std::optional(header) : std::nullopt;
}

std::vector<Section> sections_of(std::string_view text) {
  std::vector<Section> sections;
  for (uint64_t line = 0; !text.empty(); ++line) {
    if (std::optional<std::string> header = header_of(take_line(text)))
      sections.push_back({std::move(*header), line, text.substr(0, 0)});
    else if (!sections.empty())
      sections.back().body = {sections.back().body.begin(), text.begin()};
  }
  return sections;
}

using EntryNames = std::array<std::vector<std::string_view>, stage_names.size>;

// A stage starts at "main", which counts only if something runs before another name is given.
void find_entry_points(std::string_view test, EntryNames &names) {
  bool has_run[2] = {}; // by whether it is compute
  while (!test.empty()) {
    const std::string_view whole_line = take_line(test);
    const std::string_view line = trim(whole_line.substr(0, whole_line.find('#')));
    constexpr std::string_view keyword = "entrypoint";
    const size_t at = line.find(keyword);
    if (at == std::string_view::npos) {
      has_run[0] |= line.starts_with("draw");
      has_run[1] |= line.starts_with("compute");
    } else if (const auto stage = stage_names.find(single_spaced(line.substr(0, at)))) {
      if (names[*stage].empty() && has_run[static_cast<Stage>(*stage) == Stage::compute ? 1 : 0])
        names[*stage].emplace_back("main");
      names[*stage].push_back(trim(line.substr(at + keyword.size())));
    }
  }
}

// Takes its stage's entry points out of `names`.
std::optional<Source> source_of(const Section &section, EntryNames &names) {
  constexpr std::string_view keyword = " shader";
  const std::string_view header = section.header;
  const size_t at = header.find(keyword);
  if (at == std::string_view::npos)
    return std::nullopt;
  const std::optional<uint32_t> stage = stage_names.find(header.substr(0, at));
  const std::string_view format = trim(header.substr(at + keyword.size()));
  if (format == "passthrough")
    return std::nullopt;
  Source source{.content = std::string(section.body),
                .name = std::string(header.substr(0, at + keyword.size())),
                .first_line = section.line + 2};
  source.form = format.empty() ? Form::glsl : format == "spirv" ? Form::assembly : Form::hex;
  // "binary" is VkRunner's name for a list of words.
  if (!stage || (source.form == Form::hex && format != "spirv hex" && format != "binary")) {
    source.error = at_line({ErrorKind::malformed, "unknown kind of section"},
                           "[" + section.header + "]", 0, section.line + 1);
    return source;
  }
  source.stage = static_cast<Stage>(*stage);
  for (const std::string_view name : std::exchange(names[*stage], {}))
    source.uses.push_back({{}, std::string(name), source.stage});
  if (source.uses.empty())
    source.uses.push_back({{}, "main", source.stage});
  return source;
}

} // namespace

bool is_vk_script(std::string_view text) {
  std::string_view code = after_comments(text, "#");
  const std::optional<std::string> header = header_of(take_line(code));
  return header && (!contains(*header, " shader") ||
                    stage_names.find(header->substr(0, header->find(" shader"))));
}

std::vector<Source> parse_vk_script(std::string_view text) {
  const std::vector<Section> sections = sections_of(text);
  EntryNames names;
  for (const Section &section : sections)
    if (section.header == "test")
      find_entry_points(section.body, names);
  std::vector<Source> sources;
  for (const Section &section : sections)
    if (std::optional<Source> source = source_of(section, names))
      sources.push_back(std::move(*source));
  return sources;
}

} // namespace weft::tools
