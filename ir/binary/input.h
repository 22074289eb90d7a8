// Reads the numbers, pools and columns of the binary form, never past its end.
#pragma once

#include "ir/binary/format.h"
#include "support/fail.h"

#include <weft/vec.h>

namespace weft::binary {

[[noreturn, gnu::cold]] inline void inconsistent(const char *what) {
  malformed("the binary IR is inconsistent: ", what);
}

// Unpacks `count` numbers of `width` bits, `group` of them from each load, with no other branch.
template <size_t group>
void unpack(const uint8_t *bytes, uint32_t width, uint32_t count, uint32_t *numbers) {
  const uint64_t mask = (uint64_t{1} << width) - 1;
  for (size_t i = 0, bit = 0; i < count; i += group, bit += group * width) {
    uint64_t word = load64(bytes + bit / 8) >> bit % 8;
    for (size_t j = 0; j < group; ++j, word >>= width)
      numbers[i + j] = static_cast<uint32_t>(word & mask);
  }
}

template <size_t word_bytes> struct Pool {
  const uint8_t *words = nullptr;
  uint32_t size = 0;

  uint64_t operator[](uint32_t place) const {
    if (place >= size)
      inconsistent("a place lies outside its pool");
    return load64(words + size_t{place} * word_bytes);
  }
};

class Input {
public:
  // The checksum must follow `bytes`.
  explicit Input(std::span<const uint8_t> bytes)
      : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  size_t left() const { return static_cast<size_t>(end_ - at_); }

  const uint8_t *take(uint64_t size) {
    if (size > left())
      inconsistent("it ends too soon");
    at_ += size;
    return at_ - size;
  }

  uint32_t number() {
    const uint64_t word = load64(at_);
    const uint32_t size = number_bytes(word & 3);
    take(size);
    return static_cast<uint32_t>((word & ((uint64_t{1} << 8 * size) - 1)) >> 2);
  }

  uint32_t below(uint64_t bound, const char *fault) {
    const uint32_t value = number();
    if (value >= bound)
      inconsistent(fault);
    return value;
  }

  // Of things that take at least a byte each.
  uint32_t count() { return below(left(), "a count is larger than what follows it"); }

  template <size_t word_bytes> Pool<word_bytes> pool() {
    const uint32_t size = number();
    return {take(uint64_t{size} * word_bytes), size};
  }

  // Appends to `numbers`.
  void column(uint32_t count, uint32_t most_bits, Vec<uint32_t> &numbers) {
    constexpr size_t group = 7;
    const uint32_t width = count == 0 ? 1 : number();
    if (width - 1 >= most_bits)
      inconsistent("a column is too wide or too narrow");
    const uint8_t *const bytes = take((uint64_t{count} * width + 7) / 8);
    uint32_t *const room = numbers.extend(count + group);
    numbers.truncate(numbers.size() - group);
    (width <= 8 ? unpack<group> : width <= 14 ? unpack<4> : unpack<1>)(bytes, width, count, room);
  }

private:
  const uint8_t *at_;
  const uint8_t *end_;
};

} // namespace weft::binary
