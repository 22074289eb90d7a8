// The files of a run: those named, those under named folders, and those in lists.
#include "tools/batch/batch.h"

#include "tools/input/files.h"
#include "tools/input/source.h"
#include "tools/input/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <dirent.h>
#include <future>
#include <memory>
#include <set>
#include <utility>

namespace weft::tools {
namespace {

enum class Entry : uint8_t { file, folder, other };

// Links to folders are not followed, since they can form a loop. Pipes and devices are left alone,
// since reading one may never end. A broken link counts as a file.
Entry kind_of([[maybe_unused]] const dirent &entry, const std::string &path) {
#ifdef DT_REG
  if (entry.d_type == DT_REG || entry.d_type == DT_DIR)
    return entry.d_type == DT_REG ? Entry::file : Entry::folder;
#endif
  const std::optional<FileStatus> target = file_status(path);
  if (target && target->type == FileType::folder)
    return is_link(path) ? Entry::other : Entry::folder;
  return target && target->type == FileType::other ? Entry::other : Entry::file;
}

struct Listing {
  std::vector<Input> inputs;
  std::vector<std::string> folders;
};

// readdir() is several times faster than the standard library's iterators.
void list_folder(std::string folder, Listing &found) {
  const std::unique_ptr<DIR, int (*)(DIR *)> stream(opendir(folder.c_str()), closedir);
  if (stream == nullptr)
    return found.inputs.push_back({folder, true});
  folder += folder.ends_with('/') ? "" : "/";
  while (const dirent *entry = readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == ".." || name == ".git")
      continue;
    std::string path = folder + entry->d_name;
    if (const Entry kind = kind_of(*entry, path); kind == Entry::file)
      found.inputs.push_back({std::move(path)});
    else if (kind == Entry::folder)
      found.folders.push_back(std::move(path));
  }
}

// Returns one listing for each thread that took part.
std::vector<Listing> list_folders(const std::vector<std::string> &folders, uint32_t jobs) {
  constexpr size_t worth_a_thread = 16;
  std::atomic<size_t> next = 0;
  const auto take_share = [&] {
    Listing found;
    for (size_t i = next++; i < folders.size(); i = next++)
      list_folder(folders[i], found);
    return found;
  };
  std::vector<std::future<Listing>> helpers;
  while (helpers.size() + 1 < std::min<size_t>(jobs, folders.size() / worth_a_thread))
    helpers.push_back(std::async(std::launch::async, take_share));
  std::vector<Listing> parts;
  parts.push_back(take_share());
  for (std::future<Listing> &helper : helpers)
    parts.push_back(helper.get());
  return parts;
}

// No shader is read before the walk ends, so the walk uses all of the run's threads.
void walk(const std::string &root, uint32_t jobs, std::vector<Input> &inputs) {
  const auto first = static_cast<std::ptrdiff_t>(inputs.size());
  for (std::vector<std::string> level = {root}; !level.empty();) {
    for (Listing &part : list_folders(std::exchange(level, {}), jobs)) {
      std::ranges::move(part.inputs, std::back_inserter(inputs));
      std::ranges::move(part.folders, std::back_inserter(level));
    }
  }
  std::sort(inputs.begin() + first, inputs.end(),
            [](const Input &a, const Input &b) { return a.path < b.path; });
}

void add_path(const std::string &path, uint32_t jobs, std::vector<Input> &inputs) {
  if (path != "-" && is_folder(path))
    walk(path, jobs, inputs);
  else
    inputs.push_back({path, true});
}

// Unlike split(), it keeps empty fields.
std::string_view field_at(std::string_view row, size_t column) {
  for (; column > 0; --column)
    row = contains(row, "\t") ? row.substr(row.find('\t') + 1) : "";
  return trim(row.substr(0, row.find('\t')));
}

// A path to a line, or a table whose header names the columns `path`, `tier` and `spirv`. A table's
// paths start at its own folder.
void add_list(const std::string &list, const BatchOptions &options,
              std::set<std::string> &tiers_seen, std::vector<Input> &inputs) {
  const std::string text = read_text_file(list);
  std::vector<std::string_view> rows = split(text, "\n");
  std::erase_if(rows,
                [](std::string_view row) { return trim(row).empty() || row.starts_with('#'); });
  const std::string_view header = rows.empty() ? "" : rows[0];
  const auto column = [&](std::string_view name) {
    const auto count = static_cast<size_t>(std::ranges::count(header, '\t')) + 1;
    size_t index = 0;
    while (index < count && field_at(header, index) != name)
      ++index;
    return index < count ? std::optional(index) : std::nullopt;
  };
  const auto path = column("path"), tier = column("tier"), spirv = column("spirv");
  for (const std::string_view row : std::span(rows).subspan(path ? 1 : 0)) {
    const std::string row_tier(tier ? field_at(row, *tier) : "");
    tiers_seen.insert(row_tier);
    if (!options.tiers.empty() && std::ranges::count(options.tiers, row_tier) == 0)
      continue;
    if (path)
      inputs.push_back({path_in(folder_of(list), field_at(row, *path)), true,
                        spirv ? parse_spirv_version(field_at(row, *spirv)) : std::nullopt});
    else
      add_path(std::string(trim(row)), options.jobs, inputs);
  }
}

} // namespace

std::vector<Input> find_inputs(const BatchOptions &options) {
  if (options.paths.empty() && options.lists.empty())
    throw UsageError("give a file or a folder to check, or --list");
  std::vector<Input> inputs;
  for (const std::string &path : options.paths)
    add_path(path, options.jobs, inputs);
  if (inputs.empty() && options.lists.empty())
    throw UsageError(fmt::format("there is no file under '{}'", options.paths[0]));
  std::set<std::string> tiers_seen;
  for (const std::string &list : options.lists)
    add_list(list, options, tiers_seen, inputs);
  for (const std::string &tier : options.tiers)
    if (!tiers_seen.contains(tier))
      throw UsageError(fmt::format("--tier: no row of a --list has the tier '{}'", tier));
  return inputs;
}

} // namespace weft::tools
