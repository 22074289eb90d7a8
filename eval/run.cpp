// Runs a shader on inputs that the caller gives.
#include "eval/interpreter/recording.h"
#include "eval/sampler/format.h"
#include "support/fail.h"

namespace weft::eval {

namespace {

constexpr uint8_t undefined_byte = 0xcd;

template <class Map>
const typename Map::mapped_type *find(const Map &map, const typename Map::key_type &key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

class GivenEnvironment final : public Environment {
public:
  GivenEnvironment(const Shader &shader, const Inputs &inputs)
      : inputs_(inputs), views_(shader.mode(Mode::view_mask).value_or(0)) {
    size = inputs.size;
    subgroup_size = inputs.subgroup_size != 0 ? inputs.subgroup_size
                                              : shader.mode(Mode::subgroup_size).value_or(32);
    for (const auto &[binding, descriptor] : inputs.descriptors) {
      if (const char *const fault = descriptor.image ? descriptor.image->fault() : nullptr)
        malformed("the image at ", binding.name(), " cannot be: ", fault);
    }
  }

  std::optional<Scalar> given_input(const LanePosition &position, const IoSlot &slot,
                                    Type) override {
    const Scalar *scalar = nullptr;
    if (position.invocation < inputs_.invocations.size())
      scalar = find(inputs_.invocations[position.invocation], slot);
    if (scalar == nullptr)
      scalar = find(inputs_.common, slot);
    if (scalar != nullptr)
      return *scalar;
    return inputs_.varying ? inputs_.varying(slot, position.x, position.y) : std::nullopt;
  }

  // The defaults are those of the first instance of a draw, in the first view. A fragment faces the
  // front, at depth 0 with a w of 1.
  std::optional<Scalar> default_input(const LanePosition &, const IoSlot &slot,
                                      Type scalar) override {
    using enum BuiltIn;
    if (slot.builtin == view_index && views_ != 0)
      return Scalar::of(scalar, std::countr_zero(views_));
    for (const BuiltIn zero : {instance_index, base_vertex, base_instance, draw_index, primitive_id,
                               layer, viewport_index, view_index, device_index}) {
      if (slot.builtin == zero)
        return Scalar{scalar};
    }
    if (slot.builtin == front_facing || slot.builtin == frag_coord)
      return Scalar::of(scalar, slot.component == 2 ? 0 : 1);
    return std::nullopt;
  }

  std::optional<uint64_t> byte_count(const Region &region) override {
    if (region.storage == Storage::physical)
      return UINT64_MAX;
    const Block block = block_at(region, 0);
    return block.bytes != nullptr ? std::optional(block.bytes->size()) : std::nullopt;
  }

  std::optional<uint64_t> read(const Region &region, uint64_t offset, Type scalar) override {
    const auto [bytes, start] = block_at(region, offset);
    offset -= start;
    if (bytes == nullptr || offset > bytes->size() || byte_size(scalar) > bytes->size() - offset)
      return std::nullopt;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < byte_size(scalar); ++i)
      bits |= uint64_t{(*bytes)[offset + i]} << 8 * i;
    return bits;
  }

  const Image *image(const Binding &binding, const ImageUse &) override {
    return part(binding, &Descriptor::image);
  }
  const Sampler *sampler(const Binding &binding) override {
    return part(binding, &Descriptor::sampler);
  }

  struct Block {
    const std::vector<uint8_t> *bytes = nullptr;
    uint64_t start = 0;
  };
  Block block_at(const Region &region, uint64_t offset) const {
    if (region.storage == Storage::storage)
      return {part(region.binding, &Descriptor::buffer)};
    if (region.storage != Storage::physical) {
      const std::vector<uint8_t> &bytes =
          region.storage == Storage::push_constant ? inputs_.push_constants : inputs_.shader_record;
      return {bytes.empty() ? nullptr : &bytes};
    }
    const auto after = inputs_.memory.upper_bound(offset);
    return after == inputs_.memory.begin()
               ? Block{}
               : Block{&std::prev(after)->second, std::prev(after)->first};
  }

private:
  template <class T>
  const T *part(const Binding &binding, std::optional<T> Descriptor::*member) const {
    const Descriptor *const descriptor = find(inputs_.descriptors, binding);
    return descriptor != nullptr && descriptor->*member ? &*(descriptor->*member) : nullptr;
  }

  const Inputs &inputs_;
  uint32_t views_;
};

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
