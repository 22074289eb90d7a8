// The records in the entries of a Fossilize archive: Vulkan's create-infos as JSON, in which an
// object is named by its hash. All calls throw Error, which names the entry, or Unreadable.
#pragma once

#include "tools/input/archive.h"
#include "tools/input/source.h"

namespace weft::tools {

struct RecordedStage {
  Use use;
  uint64_t module = 0;
  uint64_t layout = 0; // 0 for none
};

struct RecordedPipeline {
  std::vector<RecordedStage> stages; // a graphics pipeline's include those of its libraries
  bool is_library = false;
};

// As Fossilize writes it, in 16 hexadecimal digits.
std::string hash_name(uint64_t hash);
bool is_pipeline(ArchiveTag tag);

RecordedPipeline read_recorded_pipeline(const Archive &archive, const ArchiveEntry &entry);
// These two take the first copy that is whole.
RecordedLayout read_recorded_layout(const Archive &archive, uint64_t hash);
std::string read_recorded_module(const Archive &archive, uint64_t hash);

// Checks that an entry of any tag is whole, and holds what its tag says.
void check_archive_entry(const Archive &archive, const ArchiveEntry &entry);

} // namespace weft::tools
