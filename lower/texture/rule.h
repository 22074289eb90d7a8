// What a lowering rule is, and what the rules share.
//
// A rule gets a copy of the instruction, changes what differs, and hands it to `next`, which runs
// the later rules and emits it. What `next` returns is the instruction's value as the rule asked
// for it, so the same rule can go on to change the result, or can call `next` more than once.
#pragma once

#include "lower/texture/binding.h"

#include <weft/hash_table.h>
#include <weft/op_properties.h>

namespace weft::lowering {

// The variables that stand for the further planes of YCbCr images, by variable and plane.
using PlaneVariables = HashMap<uint64_t, Value>;

// The place of one instruction of the input.
struct Site {
  Shader &shader;
  const Target &target;
  Value original;
  Builder b;
  PlaneVariables &planes;
  TextureState state = {};
  Packing packing = Packing::none; // what the hardware returns, where the result type allows it
  Type residency = {};             // the type of the residency code, if one is used
  bool uses_plain_codes = false;   // a rule relies on make_residency_plain()

  bool on(Lowering rule) const { return target.rules.has(rule); }
};

struct Results {
  Value value;
  Value residency = {};

  Results with(Value other) const { return {other, residency}; }
};

// An image intrinsic taken apart.
struct ImageAccess {
  Op op;
  Type type;
  Attrs attrs;
  Value image = {};
  Value coord = {};
  Value sample = {};
  Value lod = {};
  Value data[2] = {}; // a store's texel, or an atomic's operands

  ImageAction action() const { return image_action(op); }
};

// A load whose result is the texel's channels, and not packed or raw words.
inline bool is_plain_load(const ImageAccess &access) {
  return access.action() == ImageAction::load && !access.attrs.get(attr::raw) &&
         access.attrs.get(attr::packing) == Packing::none;
}

// The rules from `first` on, and then the instruction itself.
template <class Instruction> struct Next {
  Site &site;
  uint32_t first = 0;

  Results operator()(const Instruction &instruction) const;
};
template <> Results Next<Texture>::operator()(const Texture &instruction) const;
template <> Results Next<ImageAccess>::operator()(const ImageAccess &instruction) const;

template <class Instruction> struct RuleFor {
  Lowerings triggers; // it is not even asked unless the target has one of these, or it is `always`
  bool (*applies)(const Site &site, const Instruction &instruction);
  Results (*apply)(Site &site, Instruction instruction, Next<Instruction> next);
};
inline constexpr Lowerings always = {};
using TextureRule = RuleFor<Texture>;
using ImageRule = RuleFor<ImageAccess>;
using NextTexture = Next<Texture>;
using NextImage = Next<ImageAccess>;

// Each row of weft/lowerings.def declares its rule. Those of kind `other` have none.
struct RuleKinds {
  using texture = TextureRule;
  using image = ImageRule;
  struct other;
};
#define WEFT_LOWERING(name, kind, ...) extern const RuleKinds::kind name##_rule;
#include <weft/lowerings.def>
#undef WEFT_LOWERING
extern const TextureRule null_texture_rule, robust_fetch_rule, unpack_rule,
    non_uniform_texture_rule;
extern const ImageRule non_uniform_image_rule;

// What an instruction says about its descriptor, and so shares with a query of the same one.
inline constexpr uint64_t descriptor_attrs = attr::dim.mask() | attr::arrayed.mask() |
                                             attr::multisampled.mask() | attr::texel.mask() |
                                             attr::retyped.mask() | attr::non_uniform.mask();

// Sorts of operation.
constexpr bool returns_texels(Op op) { return is_sample(op) || is_fetch(op) || op == Op::tg4; }
inline bool uses_derivatives(const Texture &t) {
  return t.op == Op::tex || t.op == Op::lod || t.has(Source::bias);
}

inline Dim dim_of(const Texture &t) { return t.attrs.get(attr::dim); }
inline bool is_applied(const Texture &t, Applied step) {
  return t.attrs.get(attr::applied).has(step);
}
inline void mark_applied(Attrs &attrs, Set<Applied> steps) { attrs |= attr::applied(steps); }
// Makes it a 2D instruction on a descriptor that is `really` something else.
inline void retype(Attrs &attrs, Retyped really) {
  attrs.set(attr::dim, Dim::_2d);
  attrs.set(attr::retyped, really);
  if (really == Retyped::cube || really == Retyped::subpass)
    attrs.set(attr::arrayed, true);
}

// The scalars of a vector of up to four.
struct Components {
  Value items[4] = {};
  uint32_t count = 0;

  Components() = default;
  Components(Builder &b, Value vector) {
    for (uint32_t i = 0; i < b.shader().type(vector).components(); ++i)
      add(b.extract(vector, i));
  }
  Value &operator[](uint32_t index) { return items[index]; }
  void add(Value scalar) { items[count++] = scalar; }
  Value join(Builder &b) const { return b.vector(std::span<const Value>(items, count)); }
};

// `vector` with its first components replaced by `head`: a coordinate with new axes and its layer.
Value with_leading(Builder &b, Value vector, Value head);
// An integer that is signed whatever its type says, as a float or an integer of another width.
Value convert_signed(Builder &b, Value v, Type type);
Value saturate(Builder &b, Value v);

// Four channels through the swizzle of the site's state.
Components swizzled(Site &site, Components channels);
bool has_float_format(const TextureState &state);

// A query of the same texture, without the sources that it does not take.
Texture size_query(Builder &b, const Texture &t);
// The first components of the size at level 0, as floats of this type.
Value float_size(const Texture &t, Type type, NextTexture next);

// Steps that one rule needs another to have done.
// Half floats lack the range and the precision for arithmetic on a sample's sources.
void widen_sources(Builder &b, Texture &t);
// The largest magnitude in a cube's direction.
Value major_axis(Builder &b, Value direction);
void project(Site &site, Texture &t);
bool clamps(const Site &site, const Texture &t);
bool has_zero_offset(const Shader &shader, const Texture &t);
// Makes an implicit LOD independent of the coordinate, so that the coordinate can change.
void fix_derivatives(Site &site, Texture &t, NextTexture next);

// Turns every residency code of the shader into 0 for resident and 1 for not.
void make_residency_plain(Shader &shader);

// Whether Lowering::gradients takes `t`, which is the instruction `original` or was made from it.
bool picks_gradients(const Shader &shader, const Target &target, const Texture &t, Value original);

} // namespace weft::lowering
