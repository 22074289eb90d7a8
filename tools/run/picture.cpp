// PNG files, through libpng's simplified calls.
#include "tools/run/picture.h"

#include "tools/input/files.h"

#include <png.h>

#include <stdexcept>

namespace weft::tools {
namespace {

constexpr uint64_t most_pixels = 1U << 26;

struct Png : png_image {
  Png() : png_image() { version = PNG_IMAGE_VERSION; }
  Png(const Png &) = delete;
  Png &operator=(const Png &) = delete;
  ~Png() { png_image_free(this); }

  void require(int succeeded, const std::string &path) const {
    if (succeeded == 0)
      throw std::runtime_error(path + ": " + message);
  }
};

} // namespace

Image read_png(const std::string &path) {
  const std::string bytes = read_file(path);
  Png png;
  png.require(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()), path);
  if (uint64_t{png.width} * png.height > most_pixels)
    throw std::runtime_error(path + ": more than " + std::to_string(most_pixels) + " pixels");
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB; // so that deep channels are only scaled
  Image image{.width = png.width, .height = png.height};
  image.bytes.resize(image.byte_count());
  png.require(png_image_finish_read(&png, nullptr, image.bytes.data(), 0, nullptr), path);
  return image;
}

void write_png(const std::string &path, const Image &image) {
  Image pixels{.width = image.width, .height = image.height};
  pixels.bytes.resize(pixels.byte_count());
  for (uint32_t y = 0; y < image.height; ++y) {
    for (uint32_t x = 0; x < image.width; ++x)
      pixels.write({x, y}, image.read({x, y}));
  }
  Png png;
  png.width = image.width;
  png.height = image.height;
  png.format = PNG_FORMAT_RGBA;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  png.require(
      png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.bytes.data(), 0, nullptr),
      path);
  write_file(path, std::string_view(bytes).substr(0, size));
}

} // namespace weft::tools
