// Pairs files by their paths, shaders by their names, and entry points by their stages and names.
#include "tools/verify/counterpart.h"

#include "support/fail.h"
#include "tools/input/container.h"

#include <algorithm>

namespace weft::tools {
namespace {

std::vector<Source> sources_in(const std::string &path, const Limits &limits) {
  std::vector<Source> sources;
  Container container(path, true, limits);
  while (std::optional<Source> source = container.next()) {
    if (source->path.empty())
      source->path = path;
    sources.push_back(*std::move(source));
  }
  return sources;
}

Source source_like(const std::vector<Source> &sources, const Source &original,
                   const std::string &path) {
  const auto found = std::ranges::find_if(sources, [&](const Source &it) {
    return sources.size() == 1 || (it.name == original.name && it.variant == original.variant &&
                                   (!it.is_recorded_stage() || it.stage == original.stage));
  });
  if (found == sources.end())
    malformed("--against ", path, ": it has no shader named '", original.name, "'");
  Source source = *found;
  if (!source.version)
    source.version = original.version;
  return source;
}

} // namespace

Counterparts::Counterparts(std::string path, const BatchOptions &options)
    : path_(std::move(path)), options_(options) {
  is_folder_ = path_ != "-" && is_folder(path_);
  if (is_folder_)
    return;
  if (path_ == "-" && std::ranges::count(options.paths, "-") != 0)
    throw UsageError("--against: standard input cannot hold both modules");
  sources_ = sources_in(path_, options.reading.limits);
  if (sources_.size() == 1 && sources_[0].unreadable)
    throw std::runtime_error(join({"--against ", path_, ": ", sources_[0].error->message()}));
}

// A file that was found in a folder, or in a table, keeps its path from there.
std::string Counterparts::path_in_folder(const std::string &file) const {
  std::vector<std::string> roots = options_.paths;
  for (const std::string &list : options_.lists)
    roots.push_back(folder_of(list));
  for (const std::string &root : roots) {
    if (const std::optional<std::string> inside = path_below(root, file))
      return path_in(path_, *inside);
  }
  return path_in(path_, file_name_of(normal_path(file)));
}

Source Counterparts::find(const std::string &file, const Source &source) const {
  if (!is_folder_)
    return source_like(sources_, source, path_);
  const std::string path = path_in_folder(file);
  return source_like(sources_in(path, options_.reading.limits), source, path);
}

template <class Step> auto Counterpart::naming_the_file(Step step) const {
  const auto name = [&](Error error) {
    error.cause = join({"--against ", source_.path, ": ", error.cause});
    return error;
  };
  try {
    return step();
  } catch (const Error &error) {
    throw name(error);
  } catch (const Unreadable &failure) {
    throw name({ErrorKind::malformed, failure.what()});
  }
}

Counterpart::Counterpart(Context &context, Source source, const ReadSettings &settings,
                         const Use &original)
    : source_(std::move(source)) {
  naming_the_file([&] {
    std::vector<Use> entries = module_.emplace(context, source_, settings).all_entries();
    std::erase_if(entries, [&](const Use &it) { return it.stage != original.stage; });
    const auto named = std::ranges::find(entries, original.entry, &Use::entry);
    if (named == entries.end() && entries.size() != 1)
      malformed("it has no ", stage_name(*original.stage), " entry point named '", original.entry,
                "'");
    entry_ = named != entries.end() ? *named : entries[0];
  });
}

Shader Counterpart::read(const Use &original) const {
  Use entry = original;
  entry.entry = entry_.entry;
  return naming_the_file([&] { return module_->read(entry); });
}

} // namespace weft::tools
