// Writes scalars, buffers and images as JSON.
#include "tools/run/json_output.h"

#include "tools/input/printable.h"
#include "tools/run/interface.h"

#include <cmath>

namespace weft::tools {

using eval::Scalar;

OrderedJson unwrap_single(OrderedJson list) { return std::move(list.size() == 1 ? list[0] : list); }

// Goes through the scalar's shortest digits, so that an f32 is not written with those of a double.
OrderedJson scalar_json(const Scalar &scalar) {
  if (!scalar.defined)
    return nullptr;
  if (!std::isfinite(scalar.number()))
    return std::isnan(scalar.number()) ? "nan" : scalar.text();
  const std::string digits = scalar.text();
  return digits == "-0" ? OrderedJson(-0.0) : OrderedJson::parse(digits);
}

bool Contents::is_defined(uint64_t offset, uint64_t size) const {
  const auto first = std::ranges::lower_bound(undefined, offset);
  return first == undefined.end() || *first >= offset + size;
}

OrderedJson Contents::at(uint64_t offset, Type type) const {
  const uint32_t size = eval::byte_size(type);
  Scalar scalar{type, 0, offset + size <= bytes.size() && is_defined(offset, size)};
  for (uint32_t i = 0; i < size && scalar.defined; ++i)
    scalar.bits |= uint64_t{bytes[offset + i]} << 8 * i;
  return scalar_json(scalar);
}

OrderedJson Contents::raw() const {
  const Type type = bytes.size() % 4 == 0 ? types::u32 : types::u8;
  OrderedJson numbers = OrderedJson::array();
  for (uint64_t offset = 0; offset < bytes.size(); offset += eval::byte_size(type))
    numbers.push_back(at(offset, type));
  return {{type == types::u32 ? "u32" : "u8", std::move(numbers)}};
}

OrderedJson &add_member(OrderedJson &object, const std::string &name) {
  std::string key = name;
  for (size_t count = object.size() + 1; object.contains(key); ++count)
    key = name + '#' + std::to_string(count);
  return object[key];
}

// An array stops where the buffer does. This recurses no deeper than Limits::type_depth.
OrderedJson value_json(const Shader &shader, const Contents &contents, Type type,
                       const eval::BufferPosition &at) {
  if (type.is_scalar())
    return contents.at(at.offset, type);
  uint64_t count = shader.child_count(type);
  if (type.is(Kind::array)) {
    const uint64_t stride = shader.info(type).stride;
    const uint64_t room =
        contents.bytes.size() - std::min<uint64_t>(at.offset, contents.bytes.size());
    count = stride == 0  ? 0
            : count == 0 ? room / stride
                         : std::min(count, (room + stride - 1) / stride);
  }
  OrderedJson parts = type.is(Kind::struct_) ? OrderedJson::object() : OrderedJson::array();
  for (uint32_t i = 0; i < count; ++i) {
    eval::BufferPosition part = at;
    eval::step_into(shader, part, type, i);
    (parts.is_object() ? add_member(parts, printable(member_name(shader, type, i))) : parts[i]) =
        value_json(shader, contents, shader.child_type(type, i), part);
  }
  return parts;
}

OrderedJson texels_json(const Image &image, const Contents &contents) {
  const Texel kind = texel_kind(image.format);
  const Type type = kind == Texel::float_ ? types::f32
                    : kind == Texel::sint ? types::i64
                                          : types::u64;
  const size_t texel_bytes = image.byte_count() / image.texel_count();
  OrderedJson texels = OrderedJson::array();
  for (size_t index = 0; index < image.texel_count(); ++index) {
    const std::array<double, 4> rgba = image.read(address_of_texel(image, index));
    OrderedJson channels;
    if (contents.is_defined(index * texel_bytes, texel_bytes))
      for (uint32_t c = 0; c < channel_count(image.format); ++c)
        channels.push_back(scalar_json(Scalar::of(type, rgba[c])));
    texels.push_back(unwrap_single(std::move(channels)));
  }
  return texels;
}

std::string dump_by_rows(const OrderedJson &root) {
  std::string text;
  for (const auto &[key, value] : root.items()) {
    text += (text.empty() ? "{\n  " : ",\n  ") + OrderedJson(key).dump() + ": ";
    if (!value.is_array() || value.empty() || !value[0].is_object()) {
      text += value.dump();
      continue;
    }
    for (const OrderedJson &row : value)
      text += (&row == &value.front() ? "[\n    " : ",\n    ") + row.dump();
    text += "\n  ]";
  }
  return text + "\n}\n";
}

} // namespace weft::tools
