// Operands, integer addressing and results, with the hardware conventions that attributes select.
#include "eval/sampler/access.h"

#include <weft/numbers.h>
#include <weft/texture.h>

namespace weft::sampling {

namespace {

// These three are the same kind of image view.
Dim view_type(Dim dim) { return dim == Dim::rect || dim == Dim::subpass ? Dim::_2d : dim; }

// Each pixel is then a 2 by 2 block of its samples.
bool spreads_samples(Attrs attrs) {
  const Retyped retyped = attrs.get(attr::retyped);
  return retyped == Retyped::multisampled || retyped == Retyped::subpass_multisampled;
}

bool has_component(const Operand &operand, uint32_t component) {
  return operand.type && component < operand.type.components();
}

} // namespace

double real_of(const Operand &operand, uint32_t component) {
  return has_component(operand, component) ? float_value(operand.type, operand.bits[component]) : 0;
}

int64_t integer_of(const Operand &operand, uint32_t component) {
  return has_component(operand, component)
             ? sign_extend(operand.bits[component], operand.type.width())
             : 0;
}

const char *dimension_mismatch(Attrs attrs, const Image &image) {
  const Retyped retyped = attrs.get(attr::retyped);
  const Dim dim = retyped == Retyped::_1d    ? Dim::_1d
                  : retyped == Retyped::cube ? Dim::cube
                                             : attrs.get(attr::dim);
  if (view_type(dim) != view_type(image.dim))
    return "the image has another dimension than the instruction";
  if (image.samples > 1 && !attrs.get(attr::multisampled) && !spreads_samples(attrs))
    return "the image is multisampled and the instruction is not";
  return nullptr;
}

const char *texel_mismatch(Attrs attrs, const Image &image) {
  if (attrs.get(attr::texel) != texel_kind(image.format))
    return "the image's format has another numeric type than the instruction";
  return dimension_mismatch(attrs, image);
}

std::optional<TexelAddress> locate(Attrs attrs, const Image &image, const Operand &coord,
                                   const Operand &offset, const Operand &sample, const Operand &lod,
                                   uint32_t plane) {
  // Unsigned, so that what is negative is also too large.
  const auto index = [](const Operand &operand, uint32_t component = 0) {
    return static_cast<uint64_t>(integer_of(operand, component));
  };
  const Dim dim = attrs.get(attr::dim);
  const uint32_t axes = dim == Dim::cube ? 2 : axis_count(dim);
  std::array<uint64_t, 3> at = {};
  for (uint32_t axis = 0; axis < axes; ++axis)
    at[axis] = index(coord, axis) + index(offset, axis);
  // An attachment with one layer is used for every layer that a fragment may be in.
  const bool any_layer = attrs.get(attr::retyped) >= Retyped::subpass && image.layers == 1;
  const uint64_t layer = any_layer ? 0 : index(coord, axes);
  const uint64_t level = index(lod);
  uint64_t sample_index = index(sample);
  if (spreads_samples(attrs)) {
    sample_index = (at[0] & 1) | (at[1] & 1) << 1;
    at = {at[0] >> 1, at[1] >> 1, 0};
  }

  if (level >= image.levels || layer >= image.layers || sample_index >= image.samples)
    return std::nullopt;
  const auto narrow = [](uint64_t number) { return static_cast<uint32_t>(number); };
  const auto [width, height, depth] = image.extent(narrow(level), plane);
  if (at[0] >= width || at[1] >= height || at[2] >= depth)
    return std::nullopt;
  return TexelAddress{narrow(at[0]), narrow(at[1]),        narrow(at[2]), narrow(layer),
                      narrow(level), narrow(sample_index), plane};
}

bool is_resident(const Image &image, const TexelAddress &address) {
  return image.non_resident.empty() || !image.non_resident[image.texel_index(address)];
}

Channels zero_texel(TexelFormat format) {
  return {0, 0, 0, channel_count(format) < 4 ? one(texel_kind(format)) : 0};
}

Channels read_texel(const Image &image, const TexelAddress &address, bool decode_srgb) {
  const TexelFormat format = plane_format(image.format, address.plane);
  if (!is_resident(image, address))
    return zero_texel(format);
  Channels texel = decode(format, &image.bytes[byte_offset(image, address)]);
  if (decode_srgb && info_of(format).numeric == Numeric::srgb) {
    for (size_t i = 0; i < 3; ++i)
      texel[i] = channel_of(srgb_to_linear(real(texel[i])));
  }
  return texel;
}

Channels swizzled(const Image &image, const Channels &texel) {
  const uint64_t choices[] = {texel[0], texel[1], texel[2],
                              texel[3], 0,        one(texel_kind(image.format))};
  Channels result = {};
  for (size_t i = 0; i < 4; ++i)
    result[i] = choices[static_cast<size_t>(image.swizzle[i])];
  return result;
}

Outcome size_of(Attrs attrs, Type type, const Image &image, uint32_t level) {
  const Dim dim = attrs.get(attr::dim);
  const uint32_t axes = size_components(dim, false);
  const uint32_t scale = spreads_samples(attrs) ? 2 : 1;
  Channels size = {};
  for (uint32_t axis = 0; axis < axes; ++axis)
    size[axis] = uint64_t{image.extent(level)[axis]} * scale;
  size[axes] = dim == Dim::cube ? image.layers / 6 : image.layers;
  return {deliver({}, type, size, type.components())};
}

std::array<uint64_t, 4> deliver(Attrs attrs, Type type, const Channels &channels, uint32_t count) {
  std::array<uint64_t, 4> bits = {};
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t channel = channels[i];
    switch (attrs.get(attr::packing)) {
    case Packing::_16:
      bits[i / 2] |=
          (attrs.get(attr::texel) == Texel::float_ ? float_bits(types::f16, real(channel))
                                                   : channel & 0xffff)
          << 16 * (i % 2);
      break;
    case Packing::_8:
      bits[0] |= to_unorm(real(channel), 8) << 8 * i;
      break;
    case Packing::depth24:
      bits[0] = to_unorm(real(channels[0]), 24) << 8;
      break;
    default:
      bits[i] =
          type.is_float() ? float_bits(type, real(channel)) : channel & width_mask(type.width());
    }
  }
  return bits;
}

} // namespace weft::sampling
