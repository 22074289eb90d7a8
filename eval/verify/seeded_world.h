// A world that makes up whatever a shader reads, when it first reads it.
#pragma once

#include "eval/interpreter/world.h"

#include <set>

namespace weft::eval {

// What all the trials of one check draw on.
struct Survey {
  explicit Survey(const Shader &shader);

  Stage stage;
  uint64_t workgroup_lanes = 1;
  bool asks_lengths = false;                // of runtime arrays
  std::vector<int64_t> wholes;              // the constants that the shader compares integers with
  std::vector<double> reals;                // and floats
  std::map<Binding, uint64_t> buffer_bytes; // by the binding's first element
  // Learnt while running, for the trials that follow.
  std::set<Binding> compared_images;
  std::set<Binding> sparse_images;
  std::map<Binding, Texel> texel_kinds; // a fetch may extend otherwise than the image's type says
};

// The kind of numbers that one trial draws. No one kind gets through every shader.
struct Style {
  int least_whole;
  int most_whole;
  double least_real;
  double most_real;
  bool filters = true;   // else samplers take the nearest texel, which packs without error
  bool borrows = false;  // some numbers are the shader's own constants, or their neighbours
  bool any_bits = false; // some integers are any bits at all
};

// Each choice is a function of the seed and of what is asked, never of the order of asking.
class Dice {
public:
  explicit Dice(uint64_t seed) : state_(seed) {}
  Dice with(std::initializer_list<uint64_t> keys) const;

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

class SeededWorld final : public World {
public:
  SeededWorld(Survey &survey, const VerifyOptions &options, uint32_t trial);

  std::optional<Scalar> given_input(const Place &, const IoSlot &, Type) override { return {}; }
  std::optional<Scalar> spare_input(const Place &place, const IoSlot &port, Type scalar) override;
  std::optional<uint64_t> byte_count(const Region &region) override;
  std::optional<uint64_t> read(const Region &region, uint64_t offset, Type scalar) override;
  const Image *image(const Binding &binding, const ImageUse &use) override;
  const Sampler *sampler(const Binding &binding) override;

private:
  static constexpr size_t most_images = 512;

  uint64_t draw(Dice dice, Type scalar) const;
  Image draw_image(const Binding &binding, const ImageUse &use) const;

  Survey &survey_;
  const VerifyOptions &options_;
  const Style &style_;
  const Dice dice_;
  std::map<Region, Bytes> memory_;
  std::map<Binding, Image> images_;
  std::map<Binding, Sampler> samplers_;
};

} // namespace weft::eval
