// The headers that tie stored IR to a cache key: of one shader, and of a pipeline.
#include "pipeline/cache_entry.h"

#include "ir/binary/format.h"
#include "support/checksum.h"
#include "support/fail.h"

#include <weft/ir.h>

#include <algorithm>

namespace weft {

namespace {

struct EntryFormat {
  std::array<uint8_t, 4> magic;
  std::string_view contents;
  size_t field_bytes; // between the key and the checksum
};
constexpr EntryFormat shader_format = {{0x89, 'W', 'P', 'C'}, "a shader", 0};
constexpr EntryFormat pipeline_format = {{0x89, 'W', 'P', 'P'}, "a pipeline", 8};

constexpr uint32_t entry_version = 1;
constexpr size_t version_offset = 4;
constexpr size_t key_offset = 8;
constexpr size_t fields_offset = 24;
constexpr size_t word_bytes = 4;
constexpr size_t checksum_bytes = 8;

uint64_t read_number(std::span<const uint8_t> bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  for (size_t i = 0; i < size; ++i)
    number |= uint64_t{bytes[offset + i]} << 8 * i;
  return number;
}

void append_number(Vec<uint8_t> &bytes, uint64_t number, size_t size) {
  for (size_t i = 0; i < size; ++i)
    bytes.push_back(static_cast<uint8_t>(number >> 8 * i));
}

Vec<uint8_t> make_header(Context &context, const EntryFormat &format, const CacheKey &key,
                         std::initializer_list<size_t> fields) {
  Vec<uint8_t> bytes(context);
  bytes.append(format.magic);
  append_number(bytes, entry_version, word_bytes);
  bytes.append(key);
  for (const size_t field : fields)
    append_number(bytes, field, word_bytes);
  append_number(bytes, checksum(bytes.data(), bytes.size()), checksum_bytes);
  return bytes;
}

[[noreturn]] void refuse_truncated(std::span<const uint8_t> bytes) {
  malformed("the cache entry is truncated: it has only ", bytes.size(), " bytes");
}

// Returns what follows the header.
std::span<const uint8_t> check_header(std::span<const uint8_t> bytes, const EntryFormat &format,
                                      const CacheKey &key) {
  const size_t checksum_offset = fields_offset + format.field_bytes;
  if (bytes.size() < checksum_offset + checksum_bytes)
    refuse_truncated(bytes);
  if (!std::ranges::equal(bytes.first(format.magic.size()), format.magic))
    malformed("this is not one of Weft's cache entries for ", format.contents);
  const uint64_t stored = read_number(bytes, version_offset, word_bytes);
  if (stored > entry_version)
    unsupported("the cache entry has version ", stored, ", and this Weft reads up to version ",
                entry_version);
  if (read_number(bytes, checksum_offset, checksum_bytes) !=
      checksum(bytes.data(), checksum_offset))
    malformed("the cache entry is damaged: its header's checksum is wrong");
  if (!std::ranges::equal(bytes.subspan(key_offset, key.size()), key))
    malformed("the cache entry is for another key");
  return bytes.subspan(checksum_offset + checksum_bytes);
}

} // namespace

Result<Vec<uint8_t>> encode_cache_entry(const Shader &shader, const CacheKey &key) {
  return attempt([&] {
    Vec<uint8_t> bytes = make_header(shader.context(), shader_format, key, {});
    bytes.append(encode(shader).value());
    return bytes;
  });
}

Result<Shader> decode_cache_entry(Context &context, std::span<const uint8_t> bytes,
                                  const CacheKey &key) {
  return attempt([&] {
    const std::span<const uint8_t> stored = check_header(bytes, shader_format, key);
    if (stored.size() < binary::header_bytes)
      refuse_truncated(bytes);
    return decode(context, stored).value();
  });
}

Vec<uint8_t> encode_pipeline_entry(Context &context, std::span<const Shader *const> shaders,
                                   bool has_binning_shader, const CacheKey &key) {
  Vec<uint8_t> bytes =
      make_header(context, pipeline_format, key, {shaders.size(), has_binning_shader ? 1U : 0U});
  for (const Shader *const shader : shaders) {
    const Vec<uint8_t> ir = encode(*shader).value();
    append_number(bytes, ir.size(), word_bytes);
    bytes.append(ir);
  }
  return bytes;
}

PipelineEntry split_pipeline_entry(Context &context, std::span<const uint8_t> bytes,
                                   const CacheKey &key) {
  std::span<const uint8_t> rest = check_header(bytes, pipeline_format, key);
  PipelineEntry entry{Vec<std::span<const uint8_t>>(context),
                      read_number(bytes, fields_offset + word_bytes, word_bytes) != 0};
  for (uint64_t left = read_number(bytes, fields_offset, word_bytes); left != 0; --left) {
    if (rest.size() < word_bytes)
      refuse_truncated(bytes);
    const size_t size = read_number(rest, 0, word_bytes);
    if (size > rest.size() - word_bytes)
      refuse_truncated(bytes);
    entry.shaders.push_back(rest.subspan(word_bytes, size));
    rest = rest.subspan(word_bytes + size);
  }
  if (!rest.empty())
    malformed("the cache entry is damaged: ", rest.size(), " bytes follow its last shader");
  return entry;
}

} // namespace weft
