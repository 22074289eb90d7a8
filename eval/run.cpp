// Runs a shader on inputs that the caller gives.
#include "eval/given_environment.h"
#include "eval/interpreter/recording.h"
#include "eval/sampler/format.h"

namespace weft::eval {

namespace {

constexpr uint8_t undefined_byte = 0xcd;

Invocation invocation_of(const InvocationRecord &record) {
  Invocation invocation{.discarded = record.discarded_by != Value{}, .stopped = record.stopped};
  for (const auto &[slot, written] : record.outputs)
    invocation.outputs.emplace_hint(invocation.outputs.end(), slot,
                                    written.value.scalar(written.type));
  for (const EventRecord &recorded : record.events) {
    Event &event = invocation.events.emplace_back(Event{recorded.op, recorded.text});
    for (const Written &written : recorded.values)
      event.values.push_back(written.value.scalar(written.type));
  }
  return invocation;
}

void add_memory(const GivenEnvironment &environment, const Region &region, const Bytes &written,
                Outputs &outputs) {
  for (const uint64_t offset : written.written_offsets()) {
    const auto [before, start] = environment.block_at(region, offset);
    std::vector<uint8_t> *after = nullptr;
    if (region.storage == Storage::physical) {
      after = &outputs.memory.try_emplace(start, *before).first->second;
    } else {
      std::optional<std::vector<uint8_t>> &buffer = outputs.descriptors[region.binding].buffer;
      after = buffer ? &*buffer : &buffer.emplace(*before);
    }
    const Bytes::Byte &byte = *written.find(offset);
    (*after)[offset - start] = byte.error == undefined ? undefined_byte : byte.value;
    if (byte.error == undefined)
      (region.storage == Storage::physical ? outputs.undefined_addresses
                                           : outputs.undefined_bytes[region.binding])
          .push_back(offset);
  }
}

void add_image(const Binding &binding, WrittenImage written, Outputs &outputs) {
  Image &image = written.image;
  const size_t texel_bytes = image.byte_count() / image.texel_count();
  for (const auto &[index, texel] : written.texels) {
    const size_t first = sampling::byte_offset(image, texel.address);
    for (size_t at = first; at < first + texel_bytes && std::ranges::max(texel.errors) == undefined;
         ++at) {
      image.bytes[at] = undefined_byte;
      outputs.undefined_bytes[binding].push_back(at);
    }
  }
  outputs.descriptors[binding].image = std::move(image);
}

} // namespace

Result<Outputs> run(const Shader &shader, const Inputs &inputs, const RunOptions &options) {
  return attempt([&] {
    GivenEnvironment environment(shader, inputs);
    Recording recording =
        record(shader, environment, options, {.robustness = {.null_images = true}});
    Outputs outputs{.reports = std::move(recording.reports)};
    for (InvocationRecord &record : recording.invocations)
      outputs.invocations.push_back(invocation_of(std::exchange(record, {})));
    for (const auto &[region, written] : recording.memory)
      add_memory(environment, region, written, outputs);
    for (auto &[binding, written] : recording.images) {
      if (!written.texels.empty())
        add_image(binding, std::move(written), outputs);
    }
    return outputs;
  });
}

} // namespace weft::eval
