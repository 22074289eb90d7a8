// Image intrinsics: loads, stores, atomics and queries of storage images and input attachments.
#include "eval/sampler/access.h"

#include <weft/numbers.h>

namespace weft::sampling {

namespace {

// The most that a texel takes in memory.
using TexelBytes = std::array<uint8_t, 16>;

const char *access_mismatch(const ImageCall &call, const Image &image) {
  const Format format = call.attrs.get(attr::format);
  if (format != Format::none && texel_format(format) != image.format)
    return "the image has another format than the instruction";
  if (plane_count(image.format) > 1)
    return "a multi-planar image must be sampled";
  return texel_mismatch(call.attrs, image);
}

std::optional<TexelAddress> locate(const ImageCall &call, const Image &image) {
  return locate(call.attrs, image, call.coord, {}, call.sample, call.lod);
}

std::array<uint64_t, 4> to_raw(TexelFormat format, const Channels &texel) {
  TexelBytes bytes = {};
  encode(format, texel, bytes.data());
  std::array<uint64_t, 4> words = {};
  for (size_t i = 0; i < bytes.size(); ++i)
    words[i / 4] |= uint64_t{bytes[i]} << 8 * (i % 4);
  return words;
}

Channels from_raw(TexelFormat format, const Operand &words) {
  TexelBytes bytes = {};
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<uint8_t>(words.bits[i / 4] >> 8 * (i % 4));
  return decode(format, bytes.data());
}

Channels channels_of(const Operand &texel, Texel kind) {
  Channels channels = {};
  for (uint32_t i = 0; i < 4; ++i)
    channels[i] = kind == Texel::float_ ? channel_of(real_of(texel, i))
                  : kind == Texel::sint ? static_cast<uint64_t>(integer_of(texel, i))
                                        : texel.bits[i];
  return channels;
}

// "Texel Output Format Conversion" keeps an integer's value, and defines nothing where it cannot.
bool fits(TexelFormat format, const Channels &channels) {
  const Texel kind = texel_kind(format);
  for (uint32_t i = 0; i < channel_count(format) && kind != Texel::float_; ++i) {
    const uint32_t width = info_of(format).widths[i];
    const uint64_t kept = kind == Texel::sint
                              ? static_cast<uint64_t>(sign_extend(channels[i], width))
                              : channels[i] & width_mask(width);
    if (kept != channels[i])
      return false;
  }
  return true;
}

} // namespace

Outcome image_load(const ImageCall &call, const Image &image) {
  if (image.null)
    return {.has_residency = false};
  if (const char *const reason = access_mismatch(call, image))
    return undefined(reason);
  const std::optional<TexelAddress> address = locate(call, image);
  if (!address && !image.robust && !call.robust)
    return outside_image();
  const Channels texel = address ? read_texel(image, *address, true) : zero_texel(image.format);
  const bool packed = call.attrs.get(attr::packing) != Packing::none;
  return {.bits = call.attrs.get(attr::raw)
                      ? to_raw(image.format, texel)
                      : deliver(call.attrs, call.type, texel, packed ? 4 : call.type.components()),
          .resident = !address || is_resident(image, *address)};
}

Outcome image_store(const ImageCall &call, Image &image) {
  if (image.null)
    return {};
  if (const char *const reason = access_mismatch(call, image))
    return undefined(reason);
  const std::optional<TexelAddress> address = locate(call, image);
  if (!address)
    return image.robust ? Outcome() : outside_image();
  if (!is_resident(image, *address))
    return {.resident = false};

  const bool raw = call.attrs.get(attr::raw);
  Channels texel =
      raw ? from_raw(image.format, call.texel) : channels_of(call.texel, texel_kind(image.format));
  for (size_t i = 0; i < 3 && info_of(image.format).numeric == Numeric::srgb; ++i)
    texel[i] = channel_of(linear_to_srgb(real(texel[i])));
  encode(image.format, texel, &image.bytes[byte_offset(image, *address)]);
  if (!raw && call.texel.type.components() < channel_count(image.format))
    return undefined("the texel has fewer components than the image's format");
  return fits(image.format, texel) ? Outcome() : undefined("the format cannot hold the integer");
}

Outcome image_size(const ImageCall &call, const Image &image) {
  if (image.null)
    return {};
  const char *const reason = dimension_mismatch(call.attrs, image);
  return reason != nullptr ? undefined(reason) : size_of(call.attrs, call.type, image, 0);
}

Outcome image_samples(const ImageCall &call, const Image &image) {
  if (image.null)
    return {};
  const char *const reason = dimension_mismatch(call.attrs, image);
  return reason != nullptr ? undefined(reason) : Outcome{{image.samples}};
}

AtomicTexel image_atomic(const ImageCall &call, Image &image) {
  if (image.null)
    return {};
  if (const char *const reason = access_mismatch(call, image))
    return {.outcome = undefined(reason)};
  if (call.type.components() * call.type.width() != 8U * info_of(image.format).bytes)
    return {.outcome = undefined("the image's texels have another size than the atomic")};
  const std::optional<TexelAddress> address = locate(call, image);
  if (!address)
    return {.outcome = image.robust ? Outcome() : outside_image()};
  if (!is_resident(image, *address))
    return {.outcome = {.resident = false}};
  return {.bytes = &image.bytes[byte_offset(image, *address)]};
}

} // namespace weft::sampling
