// What texture instructions and image intrinsics share: reading operands, matching the instruction
// to the image, finding a texel by integer coordinates, and returning a result as hardware does.
#pragma once

#include "eval/sampler/format.h"
#include "eval/sampler/sampler.h"

namespace weft::sampling {

// Both give zero for an absent operand or component.
double real_of(const Operand &operand, uint32_t component = 0);
int64_t integer_of(const Operand &operand, uint32_t component = 0);

inline Outcome undefined(const char *reason) { return {.undefined = reason}; }
inline Outcome outside_image() {
  return {.undefined = "the texel is outside the image", .out_of_bounds = true};
}

// These return why the instruction cannot be used on the image, or null. A query is checked with
// only the first.
const char *dimension_mismatch(Attrs attrs, const Image &image);
const char *texel_mismatch(Attrs attrs, const Image &image);

// None where the texel is outside the image.
std::optional<TexelAddress> locate(Attrs attrs, const Image &image, const Operand &coord,
                                   const Operand &offset, const Operand &sample, const Operand &lod,
                                   uint32_t plane = 0);

bool is_resident(const Image &image, const TexelAddress &address);
// What zeroed memory reads as: zero, with the missing channels filled in.
Channels zero_texel(TexelFormat format);
Channels read_texel(const Image &image, const TexelAddress &address, bool decode_srgb);
Channels swizzled(const Image &image, const Channels &texel);

Outcome size_of(Attrs attrs, Type type, const Image &image, uint32_t level);

// The first `count` channels as a value of `type`, packed as `attrs` says.
std::array<uint64_t, 4> deliver(Attrs attrs, Type type, const Channels &channels, uint32_t count);

} // namespace weft::sampling
