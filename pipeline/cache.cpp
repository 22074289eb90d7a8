// The pipeline cache's key, and the header that ties stored IR to one.
#include "ir/binary/format.h"
#include "pipeline/key_material.h"
#include "pipeline/pass_table.h"
#include "pipeline/version.h"
#include "support/checksum.h"
#include "support/fail.h"

#include <weft/cache.h>
#include <weft/driver.h>
#include <weft/ir.h>

#include <algorithm>

namespace weft {

namespace {

constexpr uint8_t magic[] = {0x89, 'W', 'P', 'C'};
constexpr uint32_t entry_version = 1;
constexpr size_t version_offset = 4;
constexpr size_t key_offset = 8;
constexpr size_t checksum_offset = 24;
constexpr size_t header_bytes = 32;

uint64_t read_number(std::span<const uint8_t> bytes) {
  uint64_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    number |= uint64_t{bytes[i]} << 8 * i;
  return number;
}

void append_number(Vec<uint8_t> &bytes, uint64_t number, size_t size) {
  for (size_t i = 0; i < size; ++i)
    bytes.push_back(static_cast<uint8_t>(number >> 8 * i));
}

// The bindings below fail to compile when a structure gains a member that the key would miss.

void add_reading(KeyMaterial &key, const ReadOptions &reading) {
  const auto &[entry, stage, specializations, capabilities, sizes, indexing_64bit] = reading;
  key.add_bytes(entry.data(), entry.size());
  key.add(stage, specializations.size(), capabilities.has_value(), sizes.has_value(),
          indexing_64bit);
  for (const auto &[id, bits, data] : specializations) {
    key.add(id, bits);
    key.add_bytes(data.data(), data.size());
  }
  if (capabilities)
    key.add_list(*capabilities);
  if (sizes)
    key.add(sizes->sampler, sizes->image, sizes->buffer);
}

void add_descriptors(KeyMaterial &key, const DescriptorOptions &descriptors) {
  const auto &[style, layout, callback, index_in_offset] = descriptors;
  key.add(style, layout.has_value(), callback.find != nullptr, index_in_offset);
  if (!layout)
    return;
  key.add(layout->push_constant_bytes, layout->bindings.size());
  for (const auto &[set, binding, type, count, immutable, stages, slot, sampler_slot, offset,
                    stride, entry, plane] : layout->bindings)
    key.add(set, binding, type, count, immutable, stages, slot, sampler_slot, offset, stride, entry,
            plane);
}

void add_driver(KeyMaterial &key, const DriverOptions &driver) {
  const auto &[unused, selects, descriptors, zero, memory, io, expand, native, scalars, algebra,
               flow, masks, registers, follows, checks, optimizes] = driver;
  // The other flags only say which passes run, and add_passes() covers that.
  key.add(follows, optimizes, selects, descriptors.has_value(), memory.has_value(), io.has_value());
  key.add_list(native);
  if (descriptors)
    add_descriptors(key, *descriptors);
  if (memory) {
    const auto &[storage, robust] = *memory;
    key.add(storage, robust);
  }
  if (io) {
    const auto &[merge] = *io;
    key.add(merge);
  }
}

void add_passes(KeyMaterial &key, const PipelineOptions &pipeline) {
  const PassSet enabled = enabled_passes(pipeline);
  for (size_t i = 0; i < enabled.size(); ++i)
    key.add(enabled[i]);
  key.add(pipeline.insertions.size());
  for (const auto &[pass, place, anchor] : pipeline.insertions) {
    key.add(place, pass_named(anchor));
    key.add_bytes(pass->name.data(), pass->name.size());
    key.add_bytes(pass->clean_up.data(), pass->clean_up.size());
  }
}

void add_pipeline(KeyMaterial &key, const PipelineOptions &pipeline) {
  const auto &[target, map, observer, driver, with, skip, insertions, user] = pipeline;
  add_passes(key, pipeline);
  key.add(target != nullptr ? target->digest() : 0, map.first_slot != nullptr,
          map.handle != nullptr, driver != nullptr);
  if (driver != nullptr)
    add_driver(key, *driver);
}

} // namespace

std::string_view version() { return WEFT_VERSION; }

Result<CacheKey> cache_key(Context &context, std::span<const uint32_t> words,
                           const ReadOptions &reading, const PipelineOptions &pipeline,
                           std::span<const uint8_t> extra) {
  return attempt([&] {
    KeyMaterial key(context);
    key.add_bytes(code_digest().data(), code_digest().size());
    key.add_bytes(words.data(), words.size_bytes());
    add_reading(key, reading);
    add_pipeline(key, pipeline);
    key.add_bytes(extra.data(), extra.size());
    return wide_checksum(key.bytes().data(), key.bytes().size());
  });
}

Result<Vec<uint8_t>> encode_cache_entry(const Shader &shader, const CacheKey &key) {
  return attempt([&] {
    const Vec<uint8_t> ir = encode(shader).value();
    Vec<uint8_t> bytes(shader.context());
    bytes.reserve(header_bytes + ir.size());
    bytes.append(magic);
    append_number(bytes, entry_version, key_offset - version_offset);
    bytes.append(key);
    append_number(bytes, checksum(bytes.data(), bytes.size()), header_bytes - checksum_offset);
    bytes.append(ir);
    return bytes;
  });
}

Result<Shader> decode_cache_entry(Context &context, std::span<const uint8_t> bytes,
                                  const CacheKey &key) {
  return attempt([&] {
    if (bytes.size() < header_bytes + binary::header_bytes)
      malformed("the cache entry is truncated: it has only ", bytes.size(), " bytes");
    if (!std::ranges::equal(bytes.first(sizeof magic), magic))
      malformed("this is not one of Weft's cache entries");
    const uint64_t stored = read_number(bytes.subspan(version_offset, key_offset - version_offset));
    if (stored > entry_version)
      unsupported("the cache entry has version ", stored, ", and this Weft reads up to version ",
                  entry_version);
    if (read_number(bytes.subspan(checksum_offset, header_bytes - checksum_offset)) !=
        checksum(bytes.data(), checksum_offset))
      malformed("the cache entry is damaged: its header's checksum is wrong");
    if (!std::ranges::equal(bytes.subspan(key_offset, key.size()), key))
      malformed("the cache entry is for another key");
    return decode(context, bytes.subspan(header_bytes)).value();
  });
}

} // namespace weft
