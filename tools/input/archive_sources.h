// Gives the stages of the pipelines in a Fossilize archive, and then the modules that none uses.
#pragma once

#include "tools/input/archive_records.h"

#include <map>

namespace weft::tools {

// Damage gives a source with an error, and reading goes on after it. Only a failure of the whole
// file is thrown, as Error or Unreadable.
class ArchiveSources {
public:
  // With a `wanted` name, a pipeline or a module of another name is not read: its source has only
  // its name.
  ArchiveSources(SeekableFile file, size_t largest, std::string wanted = {});

  // The sources of the next entry that has any. None at the end.
  std::vector<Source> next();

private:
  std::vector<Source> sources_of(const ArchiveSpan &span);
  std::vector<Source> stages_of(const ArchiveEntry &entry);
  std::vector<Source> unused_module(const ArchiveEntry &entry);
  Source module_source(uint64_t name, uint64_t module) const;
  std::shared_ptr<const RecordedLayout> layout_of(uint64_t hash);
  bool is_wanted(uint64_t hash) const { return wanted_.empty() || wanted_ == hash_name(hash); }
  bool claim(ArchiveTag tag, uint64_t hash);

  std::shared_ptr<const Archive> archive_; // the sources read their modules from it later
  std::string wanted_;
  uint64_t offset_ = Archive::first_offset;
  bool is_past_pipelines_ = false;
  std::vector<bool> claimed_; // by Archive::index_of(): whether a source has been made of it

  std::map<uint64_t, std::shared_ptr<const RecordedLayout>> layouts_; // a cache
  size_t cached_bindings_ = 0;
};

} // namespace weft::tools
