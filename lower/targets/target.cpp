// A target's table of state, and its digest.

#include <weft/hash_table.h>
#include <weft/target.h>

#include <algorithm>

namespace weft {

namespace {

class Digest {
public:
  template <class... Fields> void add(const Fields &...fields) { (add_one(fields), ...); }
  uint64_t value() const { return state_; }

private:
  template <class T> void add_one(const T &number) {
    state_ = hash_combine(state_, static_cast<uint64_t>(number)) + 1;
  }
  template <class T> void add_one(const std::optional<T> &maybe) {
    add(maybe.has_value(), maybe.value_or(T{}));
  }
  void add_one(const OffsetRange &range) { add(range.min, range.max); }
  // Taking each structure apart makes the build fail when one gains a member.
  void add_one(const YcbcrConversion &conversion) {
    const auto &[model, narrow, planes, bits, x, y] = conversion;
    add(model, narrow, planes, bits, x, y);
  }
  void add_one(const TextureState &state) {
    const auto &[packing, format, depth, swizzle, srgb, ycbcr, compare, clamp, bias, is_float,
                 lacks_alpha] = state;
    add(packing, format, depth, swizzle[0], swizzle[1], swizzle[2], swizzle[3], srgb, ycbcr,
        compare, clamp, std::bit_cast<uint32_t>(bias), is_float, lacks_alpha);
  }
  void add_one(const HardwareLimits &limits) {
    const auto &[lacks, offsets, gather_offsets, textures, samplers, multisample_fetch] = limits;
    add(lacks, offsets, gather_offsets, textures, samplers, multisample_fetch);
  }
  void add_one(const BackEnd &back_end) {
    const auto &[ops, lacks, contracts, masks, params, memory, io, subgroups, unroll] = back_end;
    for (const Op op : all_ops())
      add(ops[op]);
    add(lacks, contracts, masks, params, unroll);
    const auto &[smallest, largest, boundary, aligned, narrow, uniform, storage, pairs, readable] =
        memory;
    add(smallest, largest, boundary, aligned, narrow, uniform, storage, pairs, readable);
    const auto &[indexed, once, scalars, system_values, from_zero] = io;
    const auto &[size, ballot_words] = subgroups;
    add(indexed, once, scalars, system_values, from_zero, size, ballot_words);
  }

  uint64_t state_ = 0;
};

} // namespace

void Target::set_state(DescriptorAddress address, const TextureState &state) {
  const auto place = std::ranges::lower_bound(bindings_, address, {}, &BindingState::address);
  if (place != bindings_.end() && place->address == address)
    place->state = state;
  else
    bindings_.insert(place, {address, state});
}

TextureState Target::state_of(DescriptorAddress address) const {
  TextureState state = default_state;
  for (const DescriptorAddress key : {DescriptorAddress{address.set, address.binding}, address}) {
    const auto found = std::ranges::lower_bound(bindings_, key, {}, &BindingState::address);
    if (found != bindings_.end() && found->address == key)
      state = found->state;
  }
  if (state_callback != nullptr)
    state_callback(user, address, state);
  return state;
}

bool Target::has_state() const {
  return !bindings_.empty() || state_callback != nullptr || default_state != TextureState{};
}

uint64_t Target::digest() const {
  Digest digest;
  digest.add(rules.bits, gradient_cases, packing, packing_override, multiview, packs_workgroups,
             robust_loads, limits, default_state, back_end);
  for (const auto &[address, state] : bindings_)
    digest.add(address.set, address.binding, address.element, state);
  return digest.value();
}

} // namespace weft
