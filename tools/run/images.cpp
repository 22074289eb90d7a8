// Reads images and samplers from JSON.
#include "tools/input/files.h"
#include "tools/run/picture.h"
#include "tools/run/resources.h"

#include <cmath>

namespace weft::tools {
namespace {

// Each texel of a level is the mean of those that it covers in the level above.
void make_levels(Image &image, uint32_t first) {
  for (size_t index = 0; index < image.texel_count(); ++index) {
    const TexelAddress at = address_of_texel(image, index);
    if (at.level < first)
      continue;
    const std::array<uint32_t, 3> above = image.extent(at.level - 1);
    std::array<double, 4> mean = {};
    for (uint32_t corner = 0; corner < 8; ++corner) {
      const std::array<double, 4> texel =
          image.read({std::min(2 * at.x + corner % 2, above[0] - 1),
                      std::min(2 * at.y + corner / 2 % 2, above[1] - 1),
                      std::min(2 * at.z + corner / 4, above[2] - 1), at.layer, at.level - 1});
      for (size_t c = 0; c < 4; ++c)
        mean[c] += texel[c] / 8;
    }
    image.write(at, mean);
  }
}

// Gives how many texels there were.
size_t read_texels(const Node &node, Image &image) {
  const std::vector<Node> numbers = flatten(node);
  const uint32_t channels = channel_count(image.format);
  const size_t level_zero =
      size_t{image.width} * image.height * image.depth * image.layers * image.samples;
  node.expect(plane_count(image.format) == 1, "a format of one plane");
  node.expect(numbers.size() == level_zero * channels ||
                  numbers.size() == image.texel_count() * channels,
              join({level_zero * channels, " numbers: ", channels, " for each texel"}));
  for (size_t index = 0; index < numbers.size() / channels; ++index) {
    std::array<double, 4> texel = {};
    for (uint32_t c = 0; c < channels; ++c)
      texel[c] = number_of(numbers[index * channels + c]);
    image.write(address_of_texel(image, index), texel);
  }
  return numbers.size() / channels;
}

Image default_image(Type type) {
  if (!type.is_image())
    return {};
  const ImageType declared = type.image();
  return {.dim = declared.dim,
          .format = declared.format != Format::none ? texel_format(declared.format)
                    : declared.texel.is(Kind::sint) ? TexelFormat::rgba32i
                    : declared.texel.is(Kind::uint) ? TexelFormat::rgba32ui
                                                    : TexelFormat::rgba32f,
          .layers = declared.dim == Dim::cube ? 6U : 1U};
}

// A picture holds the layers, or the slices, one below the other.
void copy_picture(const Node &node, const Image &picture, Image &image) {
  node.expect(picture.width == image.width &&
                  picture.height == uint64_t{image.height} * image.depth * image.layers &&
                  plane_count(image.format) == 1 && image.samples == 1,
              "a picture that has the image's size");
  const double scale = texel_kind(image.format) == Texel::float_ ? 1 : 255;
  for (size_t index = 0; index < picture.texel_count(); ++index) {
    std::array<double, 4> texel = picture.read(address_of_texel(picture, index));
    for (double &channel : texel)
      channel = scale == 1 ? channel : std::round(channel * scale);
    image.write(address_of_texel(image, index), texel);
  }
}

void fill_image(const Node &node, const std::optional<Image> &picture, Image &image) {
  node.expect(4.0 * image.width * image.height * image.depth * image.layers * image.samples <=
                      most_bytes &&
                  image.levels <= 32 && image.format != TexelFormat::none,
              "a format, and a smaller image");
  const std::optional<Node> data = node.find("data");
  const std::optional<Node> texels = node.find("texels");
  image.bytes = data ? raw_bytes(*data) : Bytes(image.byte_count());
  if (const char *const fault = image.fault())
    node.refuse(fault);
  if (picture)
    copy_picture(node, *picture, image);
  if (picture || (texels && read_texels(*texels, image) < image.texel_count()))
    make_levels(image, 1);
}

} // namespace

Image read_image(const Node &node, Type type, const std::string &folder) {
  allow(node, {"png", "texels", "data", "dim", "format", "size", "layers", "levels", "samples",
               "swizzle", "robust"});
  Image image = default_image(type);
  read_choice(node, "dim", image.dim);
  image.layers = count_at(node, "layers", image.dim == Dim::cube ? 6 : 1);
  std::array<uint32_t, 3> size = {1, 1, 1};
  std::optional<Image> picture;
  if (const std::optional<Node> png = node.find("png")) {
    picture = read_png(path_in(folder, png->text()));
    size = {picture->width, std::max(picture->height / image.layers, 1U), 1};
    if (image.format == TexelFormat::rgba32f &&
        (!type.is_image() || type.image().format == Format::none))
      image.format = TexelFormat::rgba8;
  }
  if (const std::optional<Node> given = node.find("size"))
    read_extent(*given, size);
  std::tie(image.width, image.height, image.depth) = std::tuple_cat(size);
  read_choice(node, "format", image.format);
  image.samples = count_at(node, "samples", 1);
  const std::optional<Node> levels = node.find("levels");
  image.levels = levels && levels->json == "all" ? std::bit_width(std::ranges::max(size))
                                                 : count_at(node, "levels", 1);
  const std::vector<Node> swizzle = items_at(node, "swizzle");
  node.expect(swizzle.empty() || swizzle.size() == 4, "a swizzle of four channels");
  for (size_t i = 0; i < swizzle.size(); ++i)
    image.swizzle[i] = choice_of<Swizzle>(swizzle[i], "channel");
  image.robust = flag_at(node, "robust");
  fill_image(node, picture, image);
  return image;
}

Sampler read_sampler(const Node &node) {
  allow(node, {"filter", "mag_filter", "min_filter", "mip_filter", "wrap", "border", "compare",
               "lod_bias", "min_lod", "max_lod", "unnormalized"});
  Sampler sampler;
  read_choice(node, "filter", sampler.mag_filter);
  sampler.min_filter = sampler.mip_filter = sampler.mag_filter;
  read_choice(node, "mag_filter", sampler.mag_filter);
  read_choice(node, "min_filter", sampler.min_filter);
  read_choice(node, "mip_filter", sampler.mip_filter);
  if (const std::optional<Node> wrap = node.find("wrap")) {
    const std::vector<Node> axes = flatten(*wrap);
    wrap->expect(!axes.empty() && axes.size() <= 3, "one to three wrap modes");
    for (size_t i = 0; i < 3; ++i)
      sampler.wrap[i] = choice_of<SamplerWrap>(axes[std::min(i, axes.size() - 1)], "wrap mode");
  }
  read_choice(node, "border", sampler.border);
  if (const std::optional<Node> compare = node.find("compare"))
    sampler.compare = choice_of<CompareOp>(*compare, "comparison");
  for (const auto &[key, number] : {std::pair("lod_bias", &sampler.lod_bias),
                                    {"min_lod", &sampler.min_lod},
                                    {"max_lod", &sampler.max_lod}}) {
    if (const std::optional<Node> given = node.find(key))
      *number = static_cast<float>(scalar_of(*given, types::f32).number());
  }
  sampler.unnormalized = flag_at(node, "unnormalized");
  return sampler;
}

} // namespace weft::tools
