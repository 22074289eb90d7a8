// Types, as 32-bit handles that compare with ==.
//
// Scalars, vectors, matrices, images and pointers to them are spelled out in the handle itself, so
// they need no shader and cost no lookup. Arrays, structures, cooperative matrices and tensors
// index the shader's type table. Types have no cycles: a physical pointer held as a value is an
// `address`.
#pragma once

#include <weft/enums.h>

namespace weft {

// `pointer` is what kind() reports for any pointer. A handle holds it only where the pointee is
// itself a pointer, which then sits in the type table.
WEFT_NAMED_ENUM(Kind, void_, bool_, sint, uint, float_, bfloat, e4m3, e5m2, address, matrix, array,
                struct_, cooperative_matrix, pointer, image, sampled_image, sampler,
                acceleration_structure, ray_query, hit_object, uniform_descriptor,
                storage_descriptor, string, tensor);

struct ImageType;

struct Type {
  // Bits 0-4 hold the kind and 5-9 a pointer's storage. The rest is a table index, an image's
  // fields, or log2 of the width (3 bits) and then the component count.
  uint32_t bits = 0;

  static constexpr uint32_t kind_mask = 0x1f;
  static constexpr uint32_t storage_mask = 0x3e0;
  static constexpr uint32_t width_mask = 0x1c00;
  static constexpr uint32_t count_mask = 0xffffe000;
  static constexpr uint32_t storage_shift = 5;
  static constexpr uint32_t payload_shift = 10;
  static constexpr uint32_t count_shift = 13;

  static constexpr Type make(Kind kind, uint32_t payload = 0) {
    return {static_cast<uint32_t>(kind) | payload << payload_shift};
  }
  // `width` is 1 for bool, else 8, 16, 32 or 64.
  static constexpr Type scalar(Kind kind, uint32_t width) {
    const uint32_t log2 = width == 64 ? 6 : width == 32 ? 5 : width == 16 ? 4 : width == 8 ? 3 : 0;
    return make(kind, log2 | 1U << 3);
  }
  // `column` is a vector of two to four floats, and there are two to four of them.
  static constexpr Type matrix(Type column, uint32_t columns) {
    return make(Kind::matrix, column.payload() | columns << 6);
  }
  static constexpr Type image(const ImageType &image);

  constexpr bool operator==(const Type &) const = default;
  constexpr explicit operator bool() const { return bits != 0; } // false for void

  constexpr Kind kind() const {
    return is_pointer() ? Kind::pointer : static_cast<Kind>(bits & kind_mask);
  }
  constexpr bool is(Kind kind) const {
    return kind == Kind::pointer ? is_pointer() : tag() == static_cast<uint32_t>(kind);
  }
  constexpr bool is_pointer() const { return (bits & storage_mask) != 0; }
  // A scalar or a vector.
  constexpr bool is_plain() const { return between(Kind::bool_, Kind::address); }
  constexpr bool is_scalar() const { return is_plain() && components() == 1; }
  constexpr bool is_vector() const { return is_plain() && components() > 1; }
  constexpr bool is_bool() const { return is(Kind::bool_); }
  constexpr bool is_integer() const { return between(Kind::sint, Kind::uint); }
  constexpr bool is_float() const { return between(Kind::float_, Kind::e5m2); }
  constexpr bool is_aggregate() const { return between(Kind::matrix, Kind::struct_); }
  constexpr bool is_image() const { return between(Kind::image, Kind::sampled_image); }
  constexpr bool is_opaque() const { return between(Kind::image, Kind::tensor); }
  constexpr bool is_in_table() const {
    return between(Kind::array, Kind::cooperative_matrix) || is(Kind::tensor);
  }

  // Of a scalar or vector; width() also of a matrix.
  constexpr uint32_t width() const { return 1U << (payload() & 7); }
  constexpr uint32_t components() const { return bits >> count_shift; }
  constexpr Type component() const { return vector(1); }
  constexpr Type vector(uint32_t components) const {
    return {(bits & ~count_mask) | components << count_shift};
  }
  constexpr Type with_kind(Kind kind) const {
    return {(bits & ~kind_mask) | static_cast<uint32_t>(kind)};
  }
  constexpr Type with_width(uint32_t width) const {
    return scalar(kind(), width).vector(components());
  }

  // Of a matrix.
  constexpr uint32_t columns() const { return payload() >> 6; }
  constexpr Type column() const { return make(Kind::float_, payload() & 0x3f); }

  // Of a pointer. Shader has pointer_to() and pointee().
  constexpr Storage storage() const {
    return static_cast<Storage>((bits & storage_mask) >> storage_shift);
  }

  // Of an image or a sampled image.
  constexpr ImageType image() const;

  constexpr uint32_t payload() const { return bits >> payload_shift; }

private:
  constexpr uint32_t tag() const { return bits & (kind_mask | storage_mask); }
  constexpr bool between(Kind first, Kind last) const {
    return tag() - static_cast<uint32_t>(first) <=
           static_cast<uint32_t>(last) - static_cast<uint32_t>(first);
  }
};

struct ImageType {
  Type texel; // a scalar float or integer
  Dim dim = Dim::_2d;
  bool arrayed = false;
  bool multisampled = false;
  bool storage = false; // used without a sampler: a storage image or an attachment
  uint8_t depth = 0;    // SPIR-V's Depth operand: kept for the writer, and decides nothing
  Format format = Format::none;
};

constexpr Type Type::image(const ImageType &image) {
  return make(Kind::image, (image.texel.payload() & 7) | (image.texel.bits & 7) << 3 |
                               static_cast<uint32_t>(image.dim) << 6 |
                               (image.arrayed ? 1U << 9 : 0) | (image.multisampled ? 1U << 10 : 0) |
                               (image.storage ? 1U << 11 : 0) | uint32_t{image.depth} << 12 |
                               static_cast<uint32_t>(image.format) << 14);
}

constexpr ImageType Type::image() const {
  const uint32_t fields = payload();
  return {.texel = scalar(static_cast<Kind>(fields >> 3 & 7), width()),
          .dim = static_cast<Dim>(fields >> 6 & 7),
          .arrayed = (fields >> 9 & 1) != 0,
          .multisampled = (fields >> 10 & 1) != 0,
          .storage = (fields >> 11 & 1) != 0,
          .depth = static_cast<uint8_t>(fields >> 12 & 3),
          .format = static_cast<Format>(fields >> 14)};
}

namespace types {
inline constexpr Type none = {};
inline constexpr Type boolean = Type::scalar(Kind::bool_, 1);
inline constexpr Type i8 = Type::scalar(Kind::sint, 8);
inline constexpr Type i16 = Type::scalar(Kind::sint, 16);
inline constexpr Type i32 = Type::scalar(Kind::sint, 32);
inline constexpr Type i64 = Type::scalar(Kind::sint, 64);
inline constexpr Type u8 = Type::scalar(Kind::uint, 8);
inline constexpr Type u16 = Type::scalar(Kind::uint, 16);
inline constexpr Type u32 = Type::scalar(Kind::uint, 32);
inline constexpr Type u64 = Type::scalar(Kind::uint, 64);
inline constexpr Type f16 = Type::scalar(Kind::float_, 16);
inline constexpr Type f32 = Type::scalar(Kind::float_, 32);
inline constexpr Type f64 = Type::scalar(Kind::float_, 64);
inline constexpr Type bf16 = Type::scalar(Kind::bfloat, 16);
inline constexpr Type e4m3 = Type::scalar(Kind::e4m3, 8);
inline constexpr Type e5m2 = Type::scalar(Kind::e5m2, 8);
inline constexpr Type address = Type::scalar(Kind::address, 64);
} // namespace types

} // namespace weft
