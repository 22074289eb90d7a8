// Seeded random choices that are the same with every compiler and standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>

namespace weft::generators {

class Random {
public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  uint32_t word() { return static_cast<uint32_t>(engine_()); }
  uint32_t below(size_t bound) { return static_cast<uint32_t>(word() % bound); }
  bool one_in(uint32_t count) { return below(count) == 0; }
  template <class Range> const auto &pick(const Range &range) {
    return range[below(std::size(range))];
  }

private:
  std::mt19937 engine_;
};

} // namespace weft::generators
