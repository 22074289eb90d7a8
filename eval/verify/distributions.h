// The random numbers of the tests: which kind each test has, and how one is drawn.
#pragma once

#include <weft/eval.h>

namespace weft::eval {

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

// The edge values that a test mixes into its ordinary numbers.
enum class Edge : uint8_t {
  none,
  ties,      // a few whole numbers and halves, so that many operands are equal
  all_equal, // one half for every float, and one number for every integer
  zeros,     // of both signs
  nans,
  large, // infinities, the largest floats, and those where rounding to a whole number goes wrong
  denormals,
  integer_extremes,
  short_buffers, // so that indices are out of bounds; images may be null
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
  Edge edge = Edge::none;
};

// The distributions repeat after this many tests.
inline constexpr uint32_t tests_in_a_round = 16;
const Distribution &distribution_of(uint32_t test);

// The bits of an edge value, or nothing where the input gets an ordinary number in this test.
std::optional<uint64_t> draw_edge_value(uint64_t seed, uint32_t test, uint64_t input, Type scalar);

} // namespace weft::eval
