// The pipeline cache's key.
#include "pipeline/key_material.h"
#include "pipeline/pass_table.h"
#include "pipeline/version.h"
#include "support/checksum.h"

#include <weft/cache.h>
#include <weft/driver.h>

namespace weft {

namespace {

// The bindings below fail to compile when a structure gains a member that the key would miss.

void add_reading(KeyMaterial &key, const ReadOptions &reading) {
  const auto &[entry, stage, specializations, capabilities, sizes, indexing_64bit, subgroup_size,
               view_mask, view_from_device, opengl] = reading;
  key.add_bytes(entry.data(), entry.size());
  key.add(stage, specializations.size(), capabilities.has_value(), sizes.has_value(),
          indexing_64bit, subgroup_size, view_mask, view_from_device, opengl);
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
                    stride, entry, plane, is_variable, mutable_types, uniform_slot, storage_slot,
                    structure_slot] : layout->bindings)
    key.add(set, binding, type, count, immutable, stages, slot, sampler_slot, offset, stride, entry,
            plane, is_variable, mutable_types, uniform_slot, storage_slot, structure_slot);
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
  const auto &[target, callback, observer, driver, with, skip, insertions, user] = pipeline;
  add_passes(key, pipeline);
  key.add(target != nullptr ? target->digest() : 0, callback.find != nullptr, driver != nullptr);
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

} // namespace weft
