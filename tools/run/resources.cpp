// Reads numbers, buffers, images and samplers from JSON.
#include "tools/run/resources.h"

#include "ir/numbers.h"
#include "ir/type_name.h"
#include "tools/input/text.h"
#include "tools/run/picture.h"

#include <cmath>
#include <filesystem>

namespace weft::tools {
namespace {

using eval::Scalar;
using Bytes = std::vector<uint8_t>;

constexpr uint64_t most_bytes = 1U << 28; // of one buffer or image

bool flag_at(const Node &node, const char *key) {
  const std::optional<Node> found = node.find(key);
  if (found)
    found->expect(found->json.is_boolean(), "true or false");
  return found && found->json.get<bool>();
}

template <class Enum> Enum choice_of(const Node &node, const char *what) {
  return node.choice<Enum>(node.text(), what);
}

template <class Enum> void read_choice(const Node &node, const char *key, Enum &value) {
  if (const std::optional<Node> found = node.find(key))
    value = choice_of<Enum>(*found, key);
}

void put(const Node &node, Type type, uint64_t offset, Bytes &bytes) {
  node.expect(offset < most_bytes, join({"no more than ", most_bytes, " bytes"}));
  const uint64_t bits = scalar_of(node, type).bits;
  bytes.resize(std::max<size_t>(bytes.size(), offset + eval::byte_size(type)));
  for (uint32_t i = 0; i < eval::byte_size(type); ++i)
    bytes[offset + i] = static_cast<uint8_t>(bits >> 8 * i);
}

// Lays a value out as the shader's type says. It recurses no deeper than Limits::type_depth.
class Layout {
public:
  explicit Layout(const Shader &shader) : shader_(shader) {}

  Bytes fill(const Node &node, Type type) {
    reserve(node, type, {});
    write(node, type, {});
    return std::move(bytes_);
  }

private:
  eval::Pointer part(eval::Pointer at, Type whole, uint64_t index) const {
    eval::step_into(shader_, at, whole, index);
    return at;
  }

  // What is left out is zero.
  void reserve(const Node &node, Type type, const eval::Pointer &at) {
    const uint32_t count = shader_.child_count(type);
    node.expect(at.offset < most_bytes && ++visits_ < most_bytes, "a smaller buffer");
    if (type.is_scalar())
      bytes_.resize(std::max<size_t>(bytes_.size(), at.offset + eval::byte_size(type)));
    for (uint32_t i = type.is(Kind::struct_) || count == 0 ? 0 : count - 1; i < count; ++i)
      reserve(node, shader_.child_type(type, i), part(at, type, i));
  }

  void write_members(const Node &node, Type type, const eval::Pointer &at) {
    std::vector<std::string> names;
    for (uint32_t i = 0; i < shader_.child_count(type); ++i)
      names.push_back(member_name(shader_, type, i));
    node.allow(std::vector<std::string_view>(names.begin(), names.end()));
    for (uint32_t i = 0; i < names.size(); ++i) {
      if (const std::optional<Node> member = node.find(names[i].c_str()))
        write(*member, shader_.child_type(type, i), part(at, type, i));
    }
  }

  void write(const Node &node, Type type, const eval::Pointer &at) {
    if (type.is_scalar())
      return put(node, type, at.offset, bytes_);
    if (type.is(Kind::struct_) && node.json.is_object())
      return write_members(node, type, at);
    const std::vector<Node> items = node.items();
    const uint32_t count = shader_.child_count(type);
    const bool is_unsized = type.is(Kind::array) && count == 0;
    node.expect(is_unsized || items.size() <= count, join({"at most ", count, " values"}));
    for (uint32_t i = 0; i < items.size(); ++i) {
      if (is_unsized) {
        reserve(node, shader_.child_type(type, i), part(at, type, i));
        bytes_.resize(
            std::max<size_t>(bytes_.size(), std::min(part(at, type, i + 1).offset, most_bytes)));
      }
      write(items[i], shader_.child_type(type, i), part(at, type, i));
    }
  }

  const Shader &shader_;
  Bytes bytes_;
  uint64_t visits_ = 0;
};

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

void allow(const Node &node, std::initializer_list<std::string_view> keys) { node.allow(keys); }

uint32_t count_at(const Node &node, const char *key, uint32_t otherwise, uint32_t least) {
  return node.number_at(key, least).value_or(otherwise);
}

std::vector<Node> items_at(const Node &node, const char *key) {
  const std::optional<Node> found = node.find(key);
  return found ? found->items() : std::vector<Node>();
}

void read_extent(const Node &node, std::array<uint32_t, 3> &extent) {
  const std::vector<Node> sides = flatten(node);
  node.expect(!sides.empty() && sides.size() <= 3, "one to three numbers");
  for (size_t i = 0; i < sides.size(); ++i)
    extent[i] = static_cast<uint32_t>(sides[i].integer(1, UINT32_MAX));
}

std::vector<Node> flatten(const Node &root) {
  constexpr size_t longest_path = 4096;
  std::vector<Node> leaves;
  std::vector<Node> waiting = {root};
  while (!waiting.empty()) {
    const Node node = waiting.back();
    waiting.pop_back();
    node.expect(node.path.size() < longest_path, "fewer arrays inside one another");
    if (!node.json.is_array()) {
      leaves.push_back(node);
      continue;
    }
    const std::vector<Node> items = node.items();
    for (auto item = items.rbegin(); item != items.rend(); ++item)
      waiting.push_back(*item);
  }
  return leaves;
}

Scalar scalar_of(const Node &node, Type type) {
  const Json &json = node.json;
  const uint64_t mask = width_mask(type.width());
  if (json.is_null())
    return {type, 0, false};
  if (json.is_boolean())
    return Scalar::of(type, json.get<bool>() ? 1 : 0);
  if (json.is_string()) {
    const std::string text = node.text();
    if (type.is_float() && (text == "inf" || text == "-inf" || text == "nan"))
      return Scalar::of(type, text == "nan" ? NAN : text == "inf" ? INFINITY : -INFINITY);
    const std::optional<uint64_t> bits = to_number(text);
    node.expect(text.starts_with("0x") && bits && *bits <= mask,
                join({"a number, or ", type.width(), " bits after \"0x\""}));
    return {type, *bits};
  }
  if (type.is_float()) {
    node.expect(json.is_number(), "a number");
    return Scalar::of(type, json.get<double>());
  }
  if (json.is_number_unsigned() && json.get<uint64_t>() <= mask)
    return {type, json.get<uint64_t>()};
  const auto most = static_cast<int64_t>(mask >> 1);
  return {type,
          static_cast<uint64_t>(node.integer(-most - 1, type.width() < 64 ? 2 * most + 1 : most)) &
              mask};
}

double number_of(const Node &node) { return scalar_of(node, types::f64).number(); }

Bytes raw_bytes(const Node &node) {
  Bytes bytes;
  for (const Node &run : flatten(node)) {
    run.expect(run.json.is_object() && run.json.size() == 1,
               R"(one type and its numbers, as in {"f32": [1, 2]})");
    const std::string &name = run.json.begin().key();
    const ScalarName *const type = std::ranges::find(scalar_names, name, &ScalarName::name);
    if (type == std::end(scalar_names))
      run.refuse(join({"\"", name, "\" is no scalar type"}));
    for (const Node &number : flatten(run.child(*run.json.begin(), name)))
      put(number, type->type, bytes.size(), bytes);
  }
  return bytes;
}

Bytes read_bytes(const Node &node, const Shader &shader, const Variable *variable) {
  allow(node, {"value", "data", "size"});
  Bytes bytes;
  if (const std::optional<Node> data = node.find("data")) {
    node.expect(!node.find("value"), R"(either "value" or "data")");
    bytes = raw_bytes(*data);
  } else if (variable != nullptr && element_type(shader, *variable).is(Kind::struct_)) {
    const Json nothing = Json::array();
    bytes = Layout(shader).fill(node.find("value").value_or(node.child(nothing, "value")),
                                element_type(shader, *variable));
  } else if (node.find("value")) {
    node.refuse(R"(the shader has no block here to lay "value" out by; give "data")");
  }
  if (const std::optional<Node> size = node.find("size"))
    bytes.resize(static_cast<size_t>(size->integer(0, most_bytes)));
  return bytes;
}

Image read_image(const Node &node, Type type, const std::string &folder) {
  allow(node, {"png", "texels", "data", "dim", "format", "size", "layers", "levels", "samples",
               "swizzle", "robust"});
  Image image = default_image(type);
  read_choice(node, "dim", image.dim);
  image.layers = count_at(node, "layers", image.dim == Dim::cube ? 6 : 1);
  std::array<uint32_t, 3> size = {1, 1, 1};
  std::optional<Image> picture;
  if (const std::optional<Node> png = node.find("png")) {
    picture = read_png(std::filesystem::path(folder) / png->text());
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
