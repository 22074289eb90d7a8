// Reads the numbers, pools and columns of the binary form, never past its end.
#pragma once

#include "ir/binary/format.h"
#include "ir/fail.h"

#include <span>

namespace weft::binary {

[[noreturn, gnu::cold]] inline void inconsistent(const char *what) {
  malformed("the binary IR is inconsistent: ", what);
}

// Numbers of one width in bits, side by side, so that reading one takes no branch.
class Column {
public:
  Column(const uint8_t *bytes, uint32_t width)
      : bytes_(bytes), width_(width), mask_((uint64_t{1} << width) - 1) {}

  uint32_t operator[](size_t index) const {
    const size_t bit = index * width_;
    return static_cast<uint32_t>(load64(bytes_ + bit / 8) >> bit % 8 & mask_);
  }

private:
  const uint8_t *bytes_;
  size_t width_;
  uint64_t mask_;
};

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

  Column column(uint32_t count) {
    const uint32_t width = count == 0 ? 1 : number();
    if (width - 1 >= 32)
      inconsistent("a column's width is not from 1 to 32");
    return {take((uint64_t{count} * width + 7) / 8), width};
  }

private:
  const uint8_t *at_;
  const uint8_t *end_;
};

} // namespace weft::binary
