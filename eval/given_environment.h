// An environment that has the inputs which the caller gives, and nothing else.
#pragma once

#include "eval/interpreter/environment.h"
#include "support/fail.h"

namespace weft::eval {

template <class Map>
const typename Map::mapped_type *find_in(const Map &map, const typename Map::key_type &key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

class GivenEnvironment : public Environment {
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
      scalar = find_in(inputs_.invocations[position.invocation], slot);
    if (scalar == nullptr)
      scalar = find_in(inputs_.common, slot);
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
    for (const BuiltIn zero : {instance_index, instance_id, base_vertex, base_instance, draw_index,
                               primitive_id, layer, viewport_index, view_index, device_index}) {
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
    const Descriptor *const descriptor = find_in(inputs_.descriptors, binding);
    return descriptor != nullptr && descriptor->*member ? &*(descriptor->*member) : nullptr;
  }

  const Inputs &inputs_;
  uint32_t views_;
};

} // namespace weft::eval
