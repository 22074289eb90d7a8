// Targets: which lowerings a GPU needs, what it cannot do, its back end, and its textures' state.
// docs/reference/targets.md describes the targets and docs/reference/lowering.md each rule.
#pragma once

#include <weft/back_end.h>
#include <weft/descriptor_callback.h>
#include <weft/sampling.h>

#include <array>
#include <vector>

namespace weft {

enum class Lowering : uint8_t {
#define WEFT_LOWERING(name, ...) name,
#include <weft/lowerings.def>
#undef WEFT_LOWERING
};
template <>
inline constexpr NameList names_of<Lowering>{std::string_view(
#define WEFT_LOWERING(name, ...) ", " #name
#include <weft/lowerings.def>
#undef WEFT_LOWERING
                                                 )
                                                 .substr(2)};

struct Lowerings {
  uint64_t bits = 0;

  constexpr Lowerings() = default;
  constexpr Lowerings(std::initializer_list<Lowering> rules) {
    for (const Lowering rule : rules)
      set(rule);
  }
  constexpr bool has(Lowering rule) const { return (bits >> static_cast<int>(rule) & 1) != 0; }
  constexpr bool has_any(Lowerings other) const { return (bits & other.bits) != 0; }
  constexpr void set(Lowering rule, bool on = true) {
    const uint64_t bit = uint64_t{1} << static_cast<int>(rule);
    bits = on ? bits | bit : bits & ~bit;
  }
  constexpr void remove(Lowerings other) { bits &= ~other.bits; }
  constexpr bool operator==(const Lowerings &) const = default;
};

// The rules that change how descriptors are named.
inline constexpr Lowerings descriptor_lowerings = {
    Lowering::sampler_index, Lowering::index_in_offset, Lowering::image_index, Lowering::bindless};

// What must hold of the images and samplers for a rule to give Vulkan's result:
//   one_level        the view has one level
//   no_filtering     all three filters are nearest
//   no_sampler_bias  the sampler's mipLodBias is TextureState::lod_bias, and else zero
//   no_anisotropy    anisotropic filtering is off
//   texels_fit       the packing can hold each texel: |x| <= 65504, 16-bit integers, or [0, 1]
//   four_samples     a multisampled image has at most four samples
WEFT_NAMED_ENUM(Condition, one_level, no_filtering, no_sampler_bias, no_anisotropy, texels_fit,
                four_samples);
// How close the result then is. `rounding` means that float arithmetic was added: on a coordinate
// or a LOD, that can pick the next texel or level at a boundary.
WEFT_NAMED_ENUM(Precision, exact, rounding, half, byte);

struct Exactness {
  Set<Condition> conditions = {};
  Precision precision = Precision::exact;
};

struct LoweringInfo {
  std::string_view summary;
  Exactness exactness;
};
WEFT_API LoweringInfo describe(Lowering rule);

// Which samples Lowering::gradients takes: those that match any of these.
WEFT_NAMED_ENUM(GradientCase, _1d, _2d, _3d, cube, array, comparing, min_lod, offset);

// Where a sample's packing comes from, unless the binding's state or the override gives it.
//   relaxed  16 if the sampler variable (for a fetch, the texture variable) is RelaxedPrecision
//   format   16, but none for 32-bit channels, 16-bit normalized, depth and an unknown format
//   word     8, or depth24 for a depth format or a comparing sample
WEFT_NAMED_ENUM(PackingPolicy, none, relaxed, format, word);

// What hardware may lack.
WEFT_NAMED_ENUM(Feature, sparse, min_lod, dynamic_indexing, bindless, formatless_stores,
                multisample_storage, float_image_atomics, arithmetic_64, tessellation, gather,
                gradients, offsets, fetch, queries, _3d, arrays, integer_textures, float_formats,
                storage_images);

struct OffsetRange {
  int32_t min = INT32_MIN;
  int32_t max = INT32_MAX;
  bool operator==(const OffsetRange &) const = default;
};

struct HardwareLimits {
  Set<Feature> lacks = {};
  OffsetRange offsets = {};
  OffsetRange gather_offsets = {};
  uint32_t textures = UINT32_MAX; // an array that is used counts in full
  uint32_t samplers = UINT32_MAX;
  bool multisample_fetch = false; // it fetches from multisampled textures though it lacks `fetch`
  bool operator==(const HardwareLimits &) const = default;
};

WEFT_NAMED_ENUM(DepthFormat, none, d16, d24, d32f);
WEFT_NAMED_ENUM(Axis, s, t, r);
// How an axis of the chroma planes lies over the luma plane: at full size, or at half of it.
WEFT_NAMED_ENUM(ChromaSiting, full, cosited_even, midpoint);

// With two planes they hold G, then B and R; with three, G, B and R. The sampler gives all channels
// of a single plane at once. `bits` is the depth of a channel, at least 8 for the narrow range.
struct YcbcrConversion {
  YcbcrModel model = YcbcrModel::bt601;
  bool narrow_range = true;
  uint8_t planes = 2;
  uint8_t bits = 8;
  ChromaSiting x_chroma = ChromaSiting::midpoint;
  ChromaSiting y_chroma = ChromaSiting::midpoint;
  bool operator==(const YcbcrConversion &) const = default;
};

// What the application bound. A rule that is on does that part of the sampler's work in the shader.
struct TextureState {
  // Taken from the sampler's binding if it has one there, else from the texture's.
  std::optional<Packing> packing = {};
  // Taken from the texture's binding.
  Format format = Format::none;
  DepthFormat depth = DepthFormat::none;
  std::array<Swizzle, 4> swizzle = {Swizzle::r, Swizzle::g, Swizzle::b, Swizzle::a};
  bool srgb = false;
  // With a conversion the swizzle is the conversion's, and comes before it.
  std::optional<YcbcrConversion> ycbcr = {};
  // Taken from the sampler's binding.
  std::optional<CompareOp> compare = {};
  Set<Axis> clamp = {}; // OpenGL's legacy GL_CLAMP
  float lod_bias = 0;
  // Taken from the texture's binding, for a format that `format` cannot name.
  bool float_format = false; // its channels are floats
  bool lacks_alpha = false;

  bool operator==(const TextureState &) const = default;
};

// One descriptor. The elements of an array of arrays are counted in memory order.
struct DescriptorAddress {
  static constexpr uint32_t any_element = UINT32_MAX;

  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = any_element;
  auto operator<=>(const DescriptorAddress &) const = default;
};

struct BindingState {
  DescriptorAddress address;
  TextureState state;
  bool operator==(const BindingState &) const = default;
};

struct WEFT_API Target {
  std::string name = "generic";
  Lowerings rules = {};
  Set<GradientCase> gradient_cases = {GradientCase::_1d, GradientCase::_2d, GradientCase::_3d,
                                      GradientCase::cube};
  PackingPolicy packing = PackingPolicy::none;
  std::optional<Packing> packing_override = {}; // wins wherever the result type allows
  bool multiview = false;        // Lowering::input_attachment reads the view's layer, not `Layer`
  bool packs_workgroups = false; // one subgroup may hold several compute workgroups
  HardwareLimits limits = {};
  TextureState default_state = {};
  // The hardware checks image loads and fetches itself. The robust rules then leave those whose
  // format is not known, since the alpha outside the image depends on it.
  bool robust_loads = false;
  BackEnd back_end = {};

  // A driver's callbacks, which digest() cannot see into.
  void *user = nullptr;
  // Changes `state`, which comes in as the tables have it. For a dynamic index the element is
  // `any_element`, and the answer must hold for the whole array.
  void (*state_callback)(void *user, DescriptorAddress address, TextureState &state) = nullptr;
  // Picks more `txd` instructions for Lowering::gradients.
  bool (*gradient_callback)(void *user, const Shader &shader, Value sample) = nullptr;
  // If `state_callback` has answers for single elements, this lists them in order. A dynamic index
  // then needs them to agree, as it does those of the tables.
  std::span<const DescriptorAddress> (*callback_elements)(void *user) = nullptr;

  // For one element, or with `any_element` for the rest of the binding.
  void set_state(DescriptorAddress address, const TextureState &state);
  // The element's entry, else the binding's, else the default; and then the callback.
  TextureState state_of(DescriptorAddress address) const;
  std::span<const BindingState> bindings() const { return bindings_; } // sorted by address
  // False if every binding has TextureState{}.
  bool has_state() const;

  // Leaves out index, bindless and YCbCr lowering, whose results SPIR-V cannot express.
  void keep_descriptors() {
    rules.remove(descriptor_lowerings);
    rules.set(Lowering::ycbcr, false);
  }

  // What the rules that have work to do on this binding ask of it, and how close they come.
  // Lowering::image_returns_16 is left out: it touches only storage images.
  Exactness exactness(DescriptorAddress address) const;
  // For cache keys: of everything but the name and the callbacks, and the same on every machine.
  uint64_t digest() const;

  bool operator==(const Target &) const = default;

private:
  std::vector<BindingState> bindings_;
};

struct BuiltinTarget {
  std::string_view name;
  std::string_view summary;
};
WEFT_API std::span<const BuiltinTarget> builtin_targets();
// An unknown name gets an error that suggests the nearest.
WEFT_API Result<Target> builtin_target(std::string_view name);

// Refuses a description that contradicts itself, or whose ops no chain of lowerings reaches. It
// names the op. target_from_json() does this for each file that describes a back end.
WEFT_API Result<> check_back_end(const Target &target);

// An op that can remain after DriverOptions::back_end().
struct WEFT_API RemainingOp {
  Op op;
  Set<Width> widths = every<Width>;

  // Its name, and then its widths unless it has them all: "fadd 16 32".
  std::string text() const;
};
// All of them, in the order of the op table. With masks, the comparisons are not among them: they
// are the operations of `compare_mask`.
WEFT_API std::vector<RemainingOp> remaining_ops(const Target &target);

// The format of docs/reference/targets.md.
WEFT_API Result<Target> target_from_json(std::string_view text);
WEFT_API std::string target_to_json(const Target &target);

// Textures, samplers and storage images are numbered apart.
WEFT_NAMED_ENUM(SlotKind, texture, sampler, image);

// The passes. Each takes and leaves verified IR; the bool says whether it changed the shader.

// Refuses what the hardware cannot do, naming the instruction and the limit.
WEFT_API Result<> check_limits(const Shader &shader, const Target &target);
// Every rule but the descriptor ones. Input attachments, read-only images and the planes of a YCbCr
// image need it to run before lower_descriptors(); for the rest either order will do.
WEFT_API Result<bool> lower_textures(Shader &shader, const Target &target);
// Whichever of `descriptor_lowerings` are in `rules`; `bindless` wins over the others. Without a
// callback, the variables that are used are numbered from 0 by set, binding and plane, a handle is
// that number as a u32, and runtime arrays come last and take 65536 slots each. A variable that is
// given slots stays, with the first in Decoration::slot, sampler_slot or texture_slot. Texture
// instructions gain Source::texture_binding and sampler_binding.
WEFT_API Result<bool> lower_descriptors(Shader &shader, Lowerings rules,
                                        const DescriptorCallback &callback = {});
// Folds an unpack followed by a pack, drops the unpacking and the split gathers that nothing reads,
// and sets attr::unread on packed results, or with `also_unpacked` on those of 32-bit texels too.
WEFT_API Result<bool> trim_textures(Shader &shader, bool also_unpacked = false);

} // namespace weft
