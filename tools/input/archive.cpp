// Finds the entries of a Fossilize archive, also after damage, and unpacks them.
#include "tools/input/archive.h"

#include "support/fail.h"
#include "tools/input/text.h"

#include <zlib.h>

#include <algorithm>

namespace weft::tools {
namespace {

constexpr uint32_t oldest_archive_version = 5;
constexpr uint32_t newest_archive_version = 6;
constexpr size_t entry_header_size = 56;
constexpr std::string_view tag_padding = "0000000000000000000000"; // every tag is below 256
constexpr size_t most_entries = size_t{1} << 23;
constexpr size_t most_copies = 4;
constexpr uint64_t best_deflate_ratio = 1032;

uint32_t little_endian_word(std::string_view bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < 4; ++i)
    word |= uint32_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
  return word;
}

std::optional<ArchiveEntry> parse_entry_header(std::string_view bytes, uint64_t offset) {
  constexpr uint32_t plain = 1, deflated = 2;
  if (bytes.size() < entry_header_size || !bytes.starts_with(tag_padding))
    return std::nullopt;
  const auto word = [&](size_t index) { return little_endian_word(bytes.substr(40 + 4 * index)); };
  const std::optional<uint64_t> tag = to_number(bytes.substr(22, 2), 16);
  const std::optional<uint64_t> hash = to_number(bytes.substr(24, 16), 16);
  if (!tag || !hash || (word(1) != plain && word(1) != deflated))
    return std::nullopt;
  return ArchiveEntry{
      offset, static_cast<ArchiveTag>(*tag), *hash, word(0), word(1) == deflated, word(2), word(3)};
}

uLong add_to_crc(uLong crc, std::string_view bytes) {
  return crc32_z(crc, as_bytes(bytes).data(), bytes.size());
}

void check_crc(const ArchiveEntry &entry, uLong crc) {
  if (entry.crc != 0 && entry.crc != crc)
    malformed("the entry is damaged: its checksum is wrong");
}

std::string inflate_entry(std::string_view stored, uint32_t size) {
  if (size > stored.size() * best_deflate_ratio)
    malformed("the entry is damaged: its two sizes do not fit each other");
  std::string bytes(size, '\0');
  uLongf inflated = size;
  const int result = uncompress(reinterpret_cast<Bytef *>(bytes.data()), &inflated,
                                as_bytes(stored).data(), stored.size());
  if (result == Z_MEM_ERROR)
    throw std::bad_alloc();
  if (result != Z_OK || inflated != size)
    malformed("the entry is damaged: it does not decompress to its stated size");
  return bytes;
}

} // namespace

void check_archive_version(uint32_t version) {
  if (version < oldest_archive_version || version > newest_archive_version)
    unsupported("Fossilize's format has version ", version, " here, and Weft reads versions ",
                oldest_archive_version, " to ", newest_archive_version);
}

Archive::Archive(SeekableFile file, size_t largest) : file_(std::move(file)), largest_(largest) {
  const std::string header = file_.read(0, first_offset);
  if (header.size() < first_offset)
    malformed("the archive is truncated in its header");
  check_archive_version(__builtin_bswap32(little_endian_word(header.substr(archive_magic.size()))));
  for (uint64_t offset = first_offset; offset < size();) {
    const ArchiveSpan span = span_at(offset);
    if (span.entry && index_.size() == most_entries)
      fail(ErrorKind::limit, {"the archive has more than ", most_entries, " entries"});
    if (span.entry)
      index_.emplace_back(span.entry->hash, span.entry->tag, offset);
    offset = span.end;
  }
  std::ranges::sort(index_);
}

std::optional<ArchiveEntry> Archive::entry_at(uint64_t offset) const {
  return parse_entry_header(file_.read(offset, entry_header_size), offset);
}

// The first offset at or after `from` that looks like an entry's header, or the end of the file.
uint64_t Archive::find_entry(uint64_t from) const {
  constexpr size_t step = 4096;
  for (; from < size(); from += step) {
    const std::string window = file_.read(from, step + entry_header_size);
    for (size_t at = window.find(tag_padding); at < step; at = window.find(tag_padding, at + 1)) {
      if (parse_entry_header(std::string_view(window).substr(at), from + at))
        return from + at;
    }
  }
  return size();
}

// No checksum covers a header. So where no entry follows this one, its size is believed only if no
// other entry starts inside it.
ArchiveSpan Archive::span_at(uint64_t offset) const {
  const std::optional<ArchiveEntry> entry = entry_at(offset);
  if (!entry)
    return {offset, find_entry(offset + 1)};
  const uint64_t end = offset + entry_header_size + entry->stored_size;
  if (end == size() || entry_at(end))
    return {offset, end, entry};
  const uint64_t next = find_entry(offset + 1);
  return next < end ? ArchiveSpan{offset, next} : ArchiveSpan{offset, end, entry};
}

std::string Archive::payload(const ArchiveEntry &entry) const {
  if (std::max(entry.stored_size, entry.size) > largest_)
    over_limit(largest_, "bytes in the entry", "module_bytes");
  std::string stored = file_.read(entry.offset + entry_header_size, entry.stored_size);
  check_crc(entry, add_to_crc(0, stored));
  if (entry.is_compressed)
    return inflate_entry(stored, entry.size);
  if (stored.size() != entry.size)
    malformed("the entry is damaged: its two sizes do not fit each other");
  return stored;
}

void Archive::check_in_pieces(const ArchiveEntry &entry) const {
  constexpr uint64_t piece = uint64_t{1} << 20;
  uLong crc = 0;
  for (uint64_t done = 0; done < entry.stored_size; done += piece)
    crc = add_to_crc(crc, file_.read(entry.offset + entry_header_size + done,
                                     std::min(piece, entry.stored_size - done)));
  check_crc(entry, crc);
}

std::optional<size_t> Archive::index_of(ArchiveTag tag, uint64_t hash) const {
  const auto first = std::ranges::lower_bound(index_, Indexed(hash, tag, 0));
  if (first == index_.end() || first->hash != hash || first->tag() != tag)
    return std::nullopt;
  return first - index_.begin();
}

std::vector<ArchiveEntry> Archive::copies(ArchiveTag tag, uint64_t hash) const {
  std::vector<ArchiveEntry> found;
  const size_t first = index_of(tag, hash).value_or(index_.size());
  const size_t past = std::min(first + most_copies, index_.size());
  for (size_t i = first; i < past && index_[i].hash == hash && index_[i].tag() == tag; ++i) {
    if (const std::optional<ArchiveEntry> entry = entry_at(index_[i].offset()))
      found.push_back(*entry);
  }
  return found;
}

} // namespace weft::tools
