// An environment that generates random inputs, memory, images and samplers when a shader first
// reads them.
#pragma once

#include "eval/interpreter/environment.h"

#include <set>

namespace weft::eval {

// Facts about a shader that guide the choice of its inputs. All its tests share them.
struct InputHints {
  explicit InputHints(const Shader &shader);

  Stage stage;
  uint64_t workgroup_lanes = 1;
  bool asks_lengths = false;                // of runtime arrays
  std::vector<int64_t> integer_constants;   // the constants that the shader compares integers with
  std::vector<double> float_constants;      // and floats
  std::map<Binding, uint64_t> buffer_bytes; // by the binding's first element
  // These are collected during a test, for the tests that follow.
  std::set<Binding> compared_images;
  std::set<Binding> sparse_images;
  std::map<Binding, Texel> texel_kinds; // SignExtend and ZeroExtend override the image's type
};

// The distribution of one test's numbers. No single distribution reaches the results of every
// shader.
struct Distribution {
  int least_integer;
  int most_integer;
  double least_float;
  double most_float;
  bool filters = true;         // else samplers take the nearest texel, which packs without error
  bool uses_constants = false; // some numbers are the shader's own constants, or their neighbours
  bool any_bits = false;       // some integers are any bits at all
};

// A random number generator. with() derives an independent one from keys, so that an input depends
// on the seed and on which input it is, and never on the order of the reads.
class Rng {
public:
  explicit Rng(uint64_t seed) : state_(seed) {}
  Rng with(std::initializer_list<uint64_t> keys) const;

  uint64_t bits();
  uint32_t below(uint64_t count) { return static_cast<uint32_t>(bits() % count); }
  bool one_in(uint32_t count) { return below(count) == 0; }
  double between(double least, double most);
  template <class T> T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <class Enum> Enum any() { return static_cast<Enum>(below(count_of<Enum>)); }

private:
  uint64_t state_;
};

class RandomEnvironment final : public Environment {
public:
  RandomEnvironment(InputHints &hints, const VerifyOptions &options, uint32_t test);

  std::optional<Scalar> given_input(const LanePosition &, const IoSlot &, Type) override {
    return {};
  }
  std::optional<Scalar> default_input(const LanePosition &position, const IoSlot &slot,
                                      Type scalar) override;
  std::optional<uint64_t> byte_count(const Region &region) override;
  std::optional<uint64_t> read(const Region &region, uint64_t offset, Type scalar) override;
  const Image *image(const Binding &binding, const ImageUse &use) override;
  const Sampler *sampler(const Binding &binding) override;

private:
  static constexpr size_t most_images = 512;

  uint64_t generate(Rng rng, Type scalar) const;
  Image generate_image(const Binding &binding, const ImageUse &use) const;

  InputHints &hints_;
  const VerifyOptions &options_;
  const Distribution &distribution_;
  const Rng rng_;
  std::map<Region, Bytes> memory_;
  std::map<Binding, Image> images_;
  std::map<Binding, Sampler> samplers_;
};

} // namespace weft::eval
