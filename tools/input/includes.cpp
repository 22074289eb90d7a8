// Finds the files that GLSL includes.
#include "tools/input/includes.h"

#include "tools/input/encoding.h"
#include "tools/input/files.h"
#include "tools/input/text.h"

#include <set>

namespace weft::tools {
namespace {

std::vector<std::string> included_names(std::string_view text) {
  constexpr std::string_view keyword = "include";
  std::vector<std::string> names;
  while (!text.empty()) {
    std::string_view line = after_c_comments(take_line(text));
    if (!line.starts_with('#'))
      continue;
    line = after_c_comments(line.substr(1));
    if (!line.starts_with(keyword))
      continue;
    line = after_c_comments(line.substr(keyword.size()));
    if (line.starts_with('"') || line.starts_with('<'))
      names.emplace_back(line.substr(1, line.find_first_of("\">", 1) - 1));
  }
  return names;
}

} // namespace

// glslang looks beside every file in the chain of includes, so each folder met so far is tried.
std::vector<std::string> included_files(const Source &source, const GlslOptions &options) {
  if (source.form != Form::glsl)
    return {};
  std::vector<std::string> files;
  std::set<FileId> seen;
  std::set<std::string> folders = {folder_of(source.path)};
  folders.insert(options.include_folders.begin(), options.include_folders.end());
  std::vector<std::string> names = included_names(source.content);
  for (size_t next = 0; next < names.size(); ++next) {
    for (const std::string &folder : std::set(folders)) {
      const std::string path = path_in(folder, names[next]);
      const std::optional<FileId> file = regular_file(path);
      if (!file || !seen.insert(*file).second)
        continue;
      files.push_back(path);
      folders.insert(folder_of(path));
      try {
        std::ranges::move(included_names(decode_text(read_file(path))), std::back_inserter(names));
      } catch (const std::runtime_error &) {
        continue; // the compiler will report it, if it needs the file
      }
    }
  }
  return files;
}

} // namespace weft::tools
