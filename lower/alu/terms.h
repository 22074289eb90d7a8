// What the tables of expansions and lowerings share: short names for ops, and the float formats.
#pragma once

#include <weft/pattern.h>

namespace weft::pattern {

constexpr Term abs(Term x) { return call(Op::fabs, x); }
constexpr Term floor(Term x) { return call(Op::floor, x); }
constexpr Term trunc(Term x) { return call(Op::ftrunc, x); }
constexpr Term ult(Term i, Term j) { return call(Op::ult, i, j); }
constexpr Term sshr(Term i, Term count) { return call(Op::sshr, i, count); }

// A count of bits, or a position among them, as a word.
constexpr Term count_of_bits(Op op, Term i) { return cast(op, i, types::i32); }

inline uint64_t sign_bit(const Match &match) { return uint64_t{1} << (match.type().width() - 1); }

constexpr Term with_sign_of(Term x, Term magnitude) {
  const Term bits = bits_of(x);
  return cast(Op::bitcast, bits_of(abs(magnitude)) | (bits & computed(sign_bit, bits)), x);
}

// The two words of a 64-bit scalar.
struct Pair {
  Term low, high;

  constexpr Pair(Term low_word, Term high_word) : low(low_word), high(high_word) {}
  constexpr explicit Pair(Term wide) : low(reinterpret(wide, types::u32.vector(2))), high(low[1]) {
    low = low[0];
  }
  constexpr Term as(Term model) const { return reinterpret(vector({low, high}), model); }
  constexpr Term as(Type type) const { return reinterpret(vector({low, high}), type); }
};

constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
}

// A single or a double. Its sign and its exponent lie in its highest word.
struct FloatFormat {
  uint8_t width;
  int fraction_bits;
  int bias;

  constexpr Type type() const { return types::f32.with_width(width); }
  constexpr int exponent_shift() const { return fraction_bits % 32; }
  constexpr uint32_t exponent_mask() const { return (2U * bias + 1) << exponent_shift(); }

  constexpr Term high_word(Term x) const { return width == 32 ? bits_of(x) : Pair(x).high; }
  constexpr Term with_high_word(Term x, Term word) const {
    return width == 32 ? cast(Op::bitcast, word, type()) : Pair(Pair(x).low, word).as(type());
  }
  // The float with this highest word, and any lower one zero.
  constexpr Term from_high_word(Term word) const {
    return width == 32 ? cast(Op::bitcast, word, type()) : Pair(like(word, 0), word).as(type());
  }
  // The exponent field of `x`, with its bias.
  constexpr Term field(Term x) const {
    return (high_word(x) & exponent_mask()) >> exponent_shift();
  }
  // 2^e, for the exponent of a normal number.
  constexpr Term power(Term e) const { return from_high_word((e + bias) << exponent_shift()); }
};
inline constexpr FloatFormat singles = {32, 23, 127};
inline constexpr FloatFormat doubles = {64, 52, 1023};

} // namespace weft::pattern
