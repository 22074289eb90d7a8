// Lists the distributions in the order of the tests, and draws edge values.
#include "eval/verify/distributions.h"

#include <weft/hash_table.h>
#include <weft/numbers.h>

#include <cmath>

namespace weft::eval {

namespace {

// A shader that is costly to run gets only the first few.
constexpr Distribution distributions[tests_in_a_round] = {
    {1, 3, 0.05, 1, false},
    {0, 3, -1, 1},
    {0, 2, -1, 1, true, true, false, Edge::ties},
    {0, 12, 0.05, 1, false, false, false, Edge::short_buffers},
    {0, 3, -1, 1, true, false, false, Edge::nans},
    {0, 1, 0.05, 1},
    {0, 7, -0.5, 2, true, true},
    {1, 1, 0.5, 1, false},
    {0, 3, -1, 1, true, false, false, Edge::integer_extremes},
    {-2, 15, -4, 4, true, false, true},
    {0, 0, 0, 0.25, false},
    {2, 8, 0.5, 16, false, true},
    {0, 1, -1, 1, false, false, false, Edge::zeros},
    {1, 1, 0.5, 0.5, false, false, false, Edge::all_equal},
    {0, 3, -2, 2, false, false, false, Edge::large},
    {0, 3, -2, 2, false, false, false, Edge::denormals},
};

struct EdgeDraw {
  Rng test;  // the same for all the inputs of a test
  Rng input; // this input's own
  uint32_t round;
  // It counts the rounds from a random start, so that in four rounds even a shader's only input
  // gets each of the main values.
  uint32_t turn;
};

std::optional<uint64_t> draw_edge_float(Edge edge, Type type, const EdgeDraw &draw) {
  Rng test = draw.test;
  Rng input = draw.input;
  const uint32_t turn = draw.turn;
  const auto with_sign = [&](uint64_t bits, bool is_negative) {
    return std::optional(bits | uint64_t{is_negative} << (type.width() - 1));
  };
  const uint64_t one = float_bits(type, 1);
  const uint64_t least_normal = float_bits(type, 2) - one; // the exponent's lowest bit
  const uint64_t infinity = float_bits(type, INFINITY);
  switch (edge) {
  case Edge::ties: {
    const uint32_t choice = input.below(test.among({3U, 6U}));
    const double half = test.with({choice}).below(12) / 2.0 - 2.5;
    return input.one_in(8) ? std::nullopt
                           : std::optional(float_bits(type, choice == 0 ? 0.5 : half));
  }
  case Edge::all_equal: // to the nearest even and upwards are different roundings of these
    return float_bits(type, test.among({0.5, 2.5, -1.5}));
  case Edge::zeros:
    return with_sign(draw.round >= 2 && input.one_in(3) ? one : 0, turn % 2 != 0);
  case Edge::nans:
    return turn % 2 == 0 ? with_sign(float_bits(type, NAN), input.one_in(2)) : std::nullopt;
  case Edge::large: {
    const uint64_t odd_without_fraction = float_bits(type, static_cast<double>(least_normal) + 1);
    if (turn % 2 == 0)
      return with_sign(infinity, turn % 4 != 0);
    const uint64_t bits =
        input.among({infinity - 1, odd_without_fraction, float_bits(type, 0.5) - 1, one - 1,
                     float_bits(type, 0x1p31), one, one});
    return with_sign(bits, input.one_in(2));
  }
  case Edge::denormals: {
    const uint64_t bits = input.among({uint64_t{1}, least_normal / 2, least_normal - 1});
    return turn % 4 == 3 ? std::nullopt
                         : with_sign(turn % 4 == 1 ? least_normal : bits, input.one_in(2));
  }
  default:
    return std::nullopt;
  }
}

std::optional<uint64_t> draw_edge_integer(Edge edge, Type type, EdgeDraw draw) {
  if (edge == Edge::all_equal)
    return draw.test.among({1U, 2U});
  if (edge != Edge::integer_extremes)
    return std::nullopt;
  const uint64_t all = width_mask(type.width());
  const uint64_t largest = all >> 1;
  const uint64_t half = uint64_t{1} << type.width() / 2;
  const uint64_t other = draw.input.among({all - 1, largest + 2, half, half - 1,
                                           uint64_t{type.width()}, uint64_t{type.width() - 1},
                                           uint64_t{0}, uint64_t{1}, uint64_t{2}, uint64_t{3}});
  const uint64_t in_turn[] = {largest, other, largest + 1, all};
  return in_turn[draw.turn % std::size(in_turn)];
}

} // namespace

Rng Rng::with(std::initializer_list<uint64_t> keys) const {
  Rng rng = *this;
  for (const uint64_t key : keys)
    rng.state_ = hash_combine(rng.bits(), key);
  return rng;
}

uint64_t Rng::bits() {
  state_ += 0x9e3779b97f4a7c15;
  return hash_combine(hash_combine(state_, state_ >> 29), 1);
}

double Rng::between(double least, double most) {
  return least + (most - least) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

const Distribution &distribution_of(uint32_t test) {
  return distributions[test % tests_in_a_round];
}

std::optional<uint64_t> draw_edge_value(uint64_t seed, uint32_t test, uint64_t input, Type scalar) {
  const Edge edge = distribution_of(test).edge;
  if (edge == Edge::none)
    return std::nullopt;
  const uint32_t round = test / tests_in_a_round;
  const Rng of_test = Rng(seed).with({test, 0});
  const EdgeDraw draw{of_test, of_test.with({input}), round,
                      Rng(seed).with({input, test % tests_in_a_round}).below(4) + round};
  return scalar.is_float() ? draw_edge_float(edge, scalar, draw)
                           : draw_edge_integer(edge, scalar, draw);
}

} // namespace weft::eval
