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
    {0, 1, 0.05, 1},
    {0, 7, -0.5, 2, true, true},
    {0, 3, -1, 1, true, false, false, Edge::nans},
    {0, 12, 0.05, 1, false, false, false, Edge::short_buffers},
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

std::optional<uint64_t> draw_edge_float(Edge edge, Type type, Rng test, Rng &input) {
  const uint64_t sign = input.one_in(2) ? uint64_t{1} << (type.width() - 1) : 0;
  const uint64_t one = float_bits(type, 1);
  const uint64_t least_normal = float_bits(type, 2) - one; // the exponent's lowest bit
  const bool is_special = !input.one_in(test.among({2U, 2U, 4U}));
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
    return input.one_in(4) ? one | sign : sign;
  case Edge::nans:
    return is_special ? std::optional(float_bits(type, NAN) | sign) : std::nullopt;
  case Edge::large: {
    const uint64_t infinity = float_bits(type, INFINITY);
    const uint64_t odd_without_fraction = float_bits(type, static_cast<double>(least_normal) + 1);
    const uint64_t bits =
        input.among({infinity, infinity, infinity, infinity - 1, odd_without_fraction,
                     float_bits(type, 0.5) - 1, one - 1, float_bits(type, 0x1p31)});
    return is_special ? std::optional(bits | sign) : std::nullopt;
  }
  case Edge::denormals: {
    const uint64_t bits =
        input.among({uint64_t{1}, least_normal / 2, least_normal - 1, least_normal});
    return is_special ? std::optional(bits | sign) : std::nullopt;
  }
  default:
    return std::nullopt;
  }
}

std::optional<uint64_t> draw_edge_integer(Edge edge, Type type, Rng test, Rng &input) {
  if (edge == Edge::all_equal)
    return test.among({1U, 2U});
  if (edge != Edge::integer_extremes || input.one_in(test.among({2U, 4U})))
    return std::nullopt;
  const uint64_t all = width_mask(type.width());
  const uint64_t largest = all >> 1;
  const uint64_t half = uint64_t{1} << type.width() / 2;
  return input.among({all, all, all - 1, largest, largest, largest + 1, largest + 1, largest + 2,
                      half, half - 1, uint64_t{type.width()}, uint64_t{type.width() - 1}});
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

std::optional<uint64_t> draw_edge_value(Edge edge, Type scalar, Rng test, Rng &input) {
  if (edge == Edge::none)
    return std::nullopt;
  return scalar.is_float() ? draw_edge_float(edge, scalar, test, input)
                           : draw_edge_integer(edge, scalar, test, input);
}

} // namespace weft::eval
