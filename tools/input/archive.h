// The container of a Fossilize archive: its entries, their checksums and their compression.
//
// After a header of 16 bytes, each entry has 40 hexadecimal digits (24 of a tag and 16 of a hash),
// four little-endian words (stored size, compression, CRC-32 and full size), and its stored bytes.
#pragma once

#include "tools/input/files.h"

#include <deque>
#include <vector>

namespace weft::tools {

inline constexpr std::string_view archive_magic = "\x81"
                                                  "FOSSILIZEDB";

// The tags of the entries that Weft reads. An entry may have any other.
enum class ArchiveTag : uint8_t {
  set_layout = 2,
  pipeline_layout = 3,
  module = 4,
  render_pass = 5,
  graphics_pipeline = 6,
  compute_pipeline = 7,
  ray_tracing_pipeline = 9,
};

struct ArchiveEntry {
  uint64_t offset; // of its header
  ArchiveTag tag;
  uint64_t hash;
  uint32_t stored_size;
  bool is_compressed;
  uint32_t crc; // 0 if it has none
  uint32_t size;
};

// A range of the file: one entry, or bytes that are not a whole entry.
struct ArchiveSpan {
  uint64_t begin;
  uint64_t end;
  std::optional<ArchiveEntry> entry = {};
};

// Throws Error unless Weft reads this version of the container and of its records.
void check_archive_version(uint32_t version);

// Keeps only an index in memory. Calls throw Error or Unreadable, and may come from any thread.
class Archive {
public:
  static constexpr uint64_t first_offset = 16;

  // No entry of more than `largest` bytes is read.
  Archive(SeekableFile file, size_t largest);

  uint64_t size() const { return file_.size(); }
  size_t largest() const { return largest_; }

  // What starts at `offset`, which is `first_offset` or the end of an earlier span.
  ArchiveSpan span_at(uint64_t offset) const;
  // The entry's bytes, checked and decompressed.
  std::string payload(const ArchiveEntry &entry) const;
  // Checks only its checksum, a piece at a time, so the entry may have any size.
  void check_in_pieces(const ArchiveEntry &entry) const;

  // The first few entries with this tag and hash, in the order of the file.
  std::vector<ArchiveEntry> copies(ArchiveTag tag, uint64_t hash) const;
  // A number below index_size() for each tag and hash that the archive has.
  std::optional<size_t> index_of(ArchiveTag tag, uint64_t hash) const;
  size_t index_size() const { return index_.size(); }

private:
  // In 16 bytes, since there may be millions.
  struct Indexed {
    static constexpr uint32_t offset_bits = 56;

    Indexed(uint64_t entry_hash, ArchiveTag tag, uint64_t offset)
        : hash(entry_hash), tag_and_offset(static_cast<uint64_t>(tag) << offset_bits | offset) {}
    ArchiveTag tag() const { return static_cast<ArchiveTag>(tag_and_offset >> offset_bits); }
    uint64_t offset() const { return tag_and_offset & ((uint64_t{1} << offset_bits) - 1); }
    auto operator<=>(const Indexed &) const = default;

    uint64_t hash;
    uint64_t tag_and_offset;
  };

  std::optional<ArchiveEntry> entry_at(uint64_t offset) const;
  uint64_t find_entry(uint64_t from) const;

  SeekableFile file_;
  size_t largest_;
  std::deque<Indexed> index_; // sorted; a vector would need twice the memory while it grows
};

} // namespace weft::tools
