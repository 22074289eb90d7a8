// Walks an archive twice: for its pipelines and its damage, and then for the modules that are left.
#include "tools/input/archive_sources.h"

#include "support/fail.h"

namespace weft::tools {
namespace {

Source damage_at(uint64_t offset, Error error) {
  return {.variant = join({"byte ", offset}), .error = std::move(error), .is_damage = true};
}

Error describe_gap(const ArchiveSpan &span, uint64_t file_size) {
  const uint64_t lost = span.end - span.begin;
  return {.cause = span.end == file_size
                       ? join({"the archive is truncated or damaged: its last ", lost,
                               " bytes are not a whole entry"})
                       : join({"the archive is damaged: ", lost, " bytes are not a whole entry"})};
}

} // namespace

ArchiveSources::ArchiveSources(SeekableFile file, size_t largest, std::string wanted)
    : archive_(std::make_shared<Archive>(std::move(file), largest)), wanted_(std::move(wanted)),
      claimed_(archive_->index_size()) {}

std::vector<Source> ArchiveSources::next() {
  std::vector<Source> sources;
  while (sources.empty()) {
    if (offset_ == archive_->size()) {
      if (std::exchange(is_past_pipelines_, true))
        break;
      offset_ = Archive::first_offset;
      continue;
    }
    const ArchiveSpan span = archive_->span_at(offset_);
    offset_ = span.end;
    if (!is_past_pipelines_)
      sources = sources_of(span);
    else if (span.entry && span.entry->tag == ArchiveTag::module)
      sources = unused_module(*span.entry);
  }
  return sources;
}

std::vector<Source> ArchiveSources::sources_of(const ArchiveSpan &span) {
  if (!span.entry)
    return {damage_at(span.begin, describe_gap(span, archive_->size()))};
  const ArchiveEntry &entry = *span.entry;
  if (is_pipeline(entry.tag)) {
    if (!is_wanted(entry.hash))
      return {{.name = hash_name(entry.hash)}};
    Result<std::vector<Source>> stages = attempt([&] { return stages_of(entry); });
    if (stages)
      return *std::move(stages);
    if (archive_->copies(entry.tag, entry.hash).size() == 1)
      return {{.name = hash_name(entry.hash), .error = stages.error()}};
    return {damage_at(span.begin, stages.error())}; // the name is left to a copy that is whole
  }
  // The only copy of a module is checked by the source that reads it, on that source's thread.
  if (!wanted_.empty() ||
      (entry.tag == ArchiveTag::module && archive_->copies(entry.tag, entry.hash).size() == 1))
    return {};
  if (const Result<> checked = attempt([&] { check_archive_entry(*archive_, entry); }); !checked)
    return {damage_at(span.begin, checked.error())};
  return {};
}

std::vector<Source> ArchiveSources::stages_of(const ArchiveEntry &entry) {
  RecordedPipeline pipeline = read_recorded_pipeline(*archive_, entry);
  std::vector<Source> sources;
  for (RecordedStage &stage : pipeline.stages) {
    Source source = module_source(entry.hash, stage.module);
    if (entry.tag == ArchiveTag::ray_tracing_pipeline) // which may have many of one kind and name
      source.variant = stage.use.pipeline = join({"stage ", sources.size()});
    source.stage = stage.use.stage;
    source.layout = layout_of(stage.layout);
    source.uses.push_back(std::move(stage.use));
    sources.push_back(std::move(source));
  }
  if (!claim(entry.tag, entry.hash))
    return {};
  for (const RecordedStage &stage : pipeline.stages)
    claim(ArchiveTag::module, stage.module);
  if (entry.tag == ArchiveTag::graphics_pipeline && !pipeline.is_library) {
    const auto all = std::make_shared<const std::vector<Source>>(sources);
    for (Source &source : sources)
      source.linked_stages = all;
  }
  return sources;
}

std::vector<Source> ArchiveSources::unused_module(const ArchiveEntry &entry) {
  if (!claim(entry.tag, entry.hash))
    return {};
  Source source = module_source(entry.hash, entry.hash);
  source.variant = "module";
  return {std::move(source)};
}

Source ArchiveSources::module_source(uint64_t name, uint64_t module) const {
  return {.name = hash_name(name), .read_content = [archive = archive_, module] {
            return read_recorded_module(*archive, module);
          }};
}

std::shared_ptr<const RecordedLayout> ArchiveSources::layout_of(uint64_t hash) {
  constexpr size_t most_cached_bindings = size_t{1} << 16;
  constexpr size_t overhead_in_bindings = 4;
  if (hash == 0)
    return nullptr;
  if (const auto cached = layouts_.find(hash); cached != layouts_.end())
    return cached->second;
  if (cached_bindings_ > most_cached_bindings) {
    layouts_.clear();
    cached_bindings_ = 0;
  }
  const auto layout = std::make_shared<const RecordedLayout>(read_recorded_layout(*archive_, hash));
  cached_bindings_ += layout->bindings.size() + overhead_in_bindings;
  return layouts_[hash] = layout;
}

// Returns whether the archive has the entry, and this is the first claim to it.
bool ArchiveSources::claim(ArchiveTag tag, uint64_t hash) {
  const std::optional<size_t> index = archive_->index_of(tag, hash);
  if (!index || claimed_[*index])
    return false;
  claimed_[*index] = true;
  return true;
}

} // namespace weft::tools
