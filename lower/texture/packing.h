// Packed returns: which packing a sample gets, and how the shader undoes it.
#pragma once

#include "lower/texture/rule.h"

namespace weft::lowering {

class PackingChooser {
public:
  PackingChooser(const Shader &shader, const Target &target);

  // By the override, else the state, else the target's policy.
  Packing choose(const Texture &t, const TextureState &state) const;

private:
  struct Declared {
    DescriptorAddress address;
    bool relaxed;
    auto operator<=>(const Declared &) const = default;
  };

  bool is_relaxed(const Texture &t) const;
  Packing by_policy(const Texture &t, const TextureState &state) const;

  const Shader &shader_;
  const Target &target_;
  Vec<Declared> precisions_; // sorted, so a binding's first entry is relaxed only if all are
};

// What the policies that go by the format choose, before a comparison is taken into account.
Packing packing_by_format(PackingPolicy policy, const TextureState &state);

inline bool is_packed(const Texture &t) { return t.attrs.get(attr::packing) != Packing::none; }
// The site's packing, if this instruction's result can have it.
Packing packing_of(const Site &site, const Texture &t);
// The channels of packed words, as `type`, which may have fewer than four.
Value unpack_16(Builder &b, Value words, Type type, Texel texel);

} // namespace weft::lowering
