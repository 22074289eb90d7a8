// Builds the code that packs a texel as hardware returns it, or as it lies in memory.
#pragma once

#include <weft/builder.h>
#include <weft/formats.h>

namespace weft::spirv::write {

// Up to four scalars.
struct Scalars {
  Value items[4] = {};
  uint32_t count = 0;

  void add(Value v) { items[count++] = v; }
  ValueList list() const { return std::span<const Value>(items, count); }
};

// The components of a vector of up to four.
Scalars split(Builder &b, Value vector);

// `v op number`, with the number in the type of `v`.
inline Value with_number(Builder &b, Op op, Value v, int64_t number) {
  return b.alu(op, {v, b.integer(b.shader().type(v), number)});
}

// The words that a sample or an image load with this packing returns.
Value pack(Builder &b, Value texel, Packing packing);

// Between a texel of four components and its 32-bit words in `format`.
Value encode_texel(Builder &b, Value texel, const FormatInfo &format);
Value decode_texel(Builder &b, Value words, const FormatInfo &format, Type scalar);

} // namespace weft::spirv::write
