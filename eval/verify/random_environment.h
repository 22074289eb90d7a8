// An environment that generates random inputs, memory, images and samplers when a shader first
// reads them.
#pragma once

#include "eval/interpreter/environment.h"
#include "eval/verify/distributions.h"

#include <set>

namespace weft::eval {

// The array that ends a buffer.
struct RuntimeArray {
  uint32_t offset;
  uint32_t stride;
};

// Facts about a shader that guide the choice of its inputs. All its tests share them.
struct InputHints {
  InputHints(const Shader &shader, const Shader &other);

  Stage stage;
  uint64_t workgroup_lanes = 1;
  std::optional<uint32_t> subgroup_size; // that either shader was lowered for
  std::optional<uint32_t> view_mask;
  std::optional<bool> has_triangle_domain;
  bool asks_lengths = false; // of runtime arrays
  bool other_asks_lengths = false;
  std::vector<int64_t> integer_constants; // the constants that the shader compares integers with
  std::vector<double> float_constants;    // and floats
  std::multimap<Binding, RuntimeArray> runtime_arrays; // by the binding's first element
  // These are collected during a test, for the tests that follow.
  bool reads_floats = false;
  bool reads_integers = false;
  bool reads_buffers = false;
  std::set<Binding> compared_images;
  std::set<Binding> sparse_images;
  std::map<Binding, Texel> texel_kinds; // SignExtend and ZeroExtend override the image's type
};

// Names one scalar that the environment generates: an input, or a place in memory.
using InputKey = uint64_t;
using ChosenInputs = std::map<InputKey, uint64_t>;

struct TestInputs {
  uint32_t number = 0;      // with the seed, it decides the random inputs
  ChosenInputs chosen = {}; // the bits that some get instead
  // All other integers in memory are zero, which ends most lists and loops that the memory drives.
  bool is_sparse = false;
  bool is_moved = false; // the launch's origin is random, and else zero unless it is chosen
};

// Whether the built-in changes with the launch's origin along the axis `slot.component`.
bool follows_origin(const IoSlot &slot);

class RandomEnvironment final : public Environment {
public:
  RandomEnvironment(InputHints &hints, const VerifyOptions &options, TestInputs test);

  InputKey key_of(const LanePosition &position, const IoSlot &slot) const;
  static InputKey key_of(const Region &region, uint64_t offset);
  static InputKey key_of_origin(uint32_t axis);
  // The bits that an origin may have. They keep it within Vulkan's limits, and keep quads whole.
  uint32_t origin_mask() const { return hints_.stage == Stage::fragment ? 0xffe : 0x7fff; }

  std::optional<Scalar> given_input(const LanePosition &, const IoSlot &, Type) override {
    return {};
  }
  std::optional<Scalar> default_input(const LanePosition &position, const IoSlot &slot,
                                      Type scalar) override;
  std::array<double, 2> centroid_offset() const override { return {0.125, -0.0625}; }
  std::array<double, 2> sample_offset(uint64_t sample) const override;
  std::optional<uint64_t> byte_count(const Region &region) override;
  std::optional<uint64_t> read(const Region &region, uint64_t offset, Type scalar) override;
  const Image *image(const Binding &binding, const ImageUse &use) override;
  const Sampler *sampler(const Binding &binding) override;

private:
  double tess_input(const LanePosition &position, const IoSlot &slot) const;
  static constexpr size_t most_images = 512;

  uint64_t generate(InputKey key, Type scalar, bool is_zero = false) const;
  uint64_t generate_size(const Region &region) const;
  Image generate_image(const Binding &binding, const ImageUse &use) const;

  InputHints &hints_;
  const VerifyOptions &options_;
  const Distribution &distribution_;
  const Rng rng_;
  const uint32_t number_;
  const ChosenInputs chosen_;
  const bool is_sparse_;
  struct Memory {
    uint64_t size;
    Bytes bytes = {};
  };
  std::map<Region, Memory> memory_;
  std::map<Binding, Image> images_;
  std::map<Binding, Sampler> samplers_;
};

} // namespace weft::eval
