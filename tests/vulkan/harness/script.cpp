// Reads a case's resources, lines and expected values.
#include "tests/vulkan/harness/script.h"

#include "support/fail.h"
#include "tests/common/lines.h"
#include "tests/vulkan/harness/resources.h"

#include <weft/numbers.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace weft::test {

namespace {

using eval::Scalar;
using Text = std::string;
using Words = std::vector<Text>;

constexpr Binding data_binding = {1, 0}; // of the buffer that holds the lines' inputs and results
constexpr size_t lane_bytes = 32;        // enough for any vector

Words words_of(std::string_view text, std::string_view separators = " ") {
  const std::vector<std::string_view> pieces = split(text, separators);
  return {pieces.begin(), pieces.end()};
}

// The text before and after the first `mark`; all and nothing where there is none.
std::pair<Text, Text> cut(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  return {Text(trimmed(text.substr(0, at))),
          at == Text::npos ? "" : Text(trimmed(text.substr(at + mark.size())))};
}

// A line that starts with a space continues the one before it.
Words entries_of(const Text &section) {
  Words entries;
  for (const std::string_view line : lines_of(section)) {
    if (!line.starts_with(' '))
      entries.emplace_back();
    entries.back() += line;
  }
  return entries;
}

template <class Enum> Enum named(const Text &name) {
  if (const std::optional<Enum> value = from_name<Enum>(name))
    return *value;
  throw std::runtime_error("unknown name " + name);
}

uint32_t whole(const Text &text) { return static_cast<uint32_t>(std::stoul(text)); }

Type type_of(const Text &name) {
  const auto [scalar, count] = cut(name, "x");
  const Kind kind = name[0] == 'f' ? Kind::float_ : name[0] == 'i' ? Kind::sint : Kind::uint;
  return (scalar == "bool" ? types::boolean : Type::scalar(kind, whole(scalar.substr(1))))
      .vector(count.empty() ? 1 : whole(count));
}

void put(std::vector<uint8_t> &bytes, size_t offset, const Scalar &scalar) {
  std::memcpy(&bytes.at(offset), &scalar.bits, scalar.type.width() / 8);
}

// A list gives each of several fields a value, and repeats if it is short.
void set(Image &image, Sampler &sampler, const Text &key, const Text &value) {
  const Words list = words_of(value, key == "size" ? "x" : ",");
  const auto item = [&](size_t i) { return list.at(i % list.size()); };
  const auto conversion = [&]() -> SamplerConversion & {
    return sampler.conversion ? *sampler.conversion : sampler.conversion.emplace();
  };
  const std::map<Text, std::function<void()>> settings = {
      {"dim", [&] { image.dim = named<Dim>(value); }},
      {"size",
       [&] {
         uint32_t *const extents[] = {&image.width, &image.height, &image.depth};
         for (size_t i = 0; i < list.size(); ++i)
           *extents[i] = whole(list[i]);
       }},
      {"layers", [&] { image.layers = whole(value); }},
      {"levels", [&] { image.levels = whole(value); }},
      {"samples", [&] { image.samples = whole(value); }},
      {"swizzle",
       [&] {
         for (size_t i = 0; i < 4; ++i)
           image.swizzle[i] = named<Swizzle>(item(i));
       }},
      {"null", [&] { image.null = true; }},
      {"robust", [&] { image.robust = true; }},
      {"absent",
       [&] { // the texels that are not resident; after the image's size
         image.non_resident.resize(image.texel_count());
         for (const Text &index : list)
           image.non_resident.at(whole(index)) = true;
       }},
      {"filter",
       [&] {
         sampler.mag_filter = named<SamplerFilter>(item(0));
         sampler.min_filter = named<SamplerFilter>(item(1));
       }},
      {"mip", [&] { sampler.mip_filter = named<SamplerFilter>(value); }},
      {"wrap",
       [&] {
         for (size_t i = 0; i < 3; ++i)
           sampler.wrap[i] = named<SamplerWrap>(item(i));
       }},
      {"border", [&] { sampler.border = named<SamplerBorder>(value); }},
      {"compare", [&] { sampler.compare = named<CompareOp>(value); }},
      {"bias", [&] { sampler.lod_bias = std::stof(value); }},
      {"min_lod", [&] { sampler.min_lod = std::stof(value); }},
      {"max_lod", [&] { sampler.max_lod = std::stof(value); }},
      {"unnormalized", [&] { sampler.unnormalized = true; }},
      {"model", [&] { conversion().model = named<YcbcrModel>(value); }},
      {"narrow", [&] { conversion().narrow_range = true; }},
      {"midpoint", [&] { conversion().midpoint = {true, true}; }},
      {"chroma", [&] { conversion().chroma_filter = named<SamplerFilter>(value); }},
      {"explicit", [&] { conversion().explicit_reconstruction = true; }},
  };
  if (!settings.contains(key))
    throw std::runtime_error("unknown setting " + key);
  settings.at(key)();
}

// After `bytes` the values are the image's memory, and after `by_level` one fills each level.
void fill(Image &image, const Words &values) {
  image.bytes.resize(image.byte_count());
  if (!values.empty() && values[0] == "bytes") {
    for (size_t i = 0; i < image.bytes.size(); ++i)
      image.bytes[i] =
          static_cast<uint8_t>(std::stoul(values[1 + i % (values.size() - 1)], nullptr, 0));
    return;
  }
  size_t next = 0;
  for (const TexelAddress &address : addresses_of(image)) {
    std::array<double, 4> rgba = {};
    for (size_t i = 0; i < channel_count(image.format); ++i, ++next)
      rgba[i] = values.empty()            ? static_cast<double>(next)
                : values[0] == "by_level" ? std::stod(values.at(1 + address.level))
                                          : std::stod(values[next % values.size()]);
    image.write(address, rgba);
  }
}

class ScriptReader {
public:
  explicit ScriptReader(const Case &test) : test_(test), lanes_(whole(test.option("lanes", "1"))) {}

  Script read() {
    for (const Text &entry : entries_of(test_.section("bind")))
      bind(entry);
    for (const Text &constant : test_.list("spec"))
      script_.job.specializations[whole(constant)] = whole(cut(constant, "=").second);
    if (test_.has("lines"))
      script_.ir = program();
    if (!test_.has("driver"))
      script_.job.words = test_.has("lines") ? module_of(script_.ir) : test_.words();
    for (const Text &entry : entries_of(test_.section("values"))) {
      const auto [name, values] = cut(entry, "=");
      script_.probes.push_back(bound_.at(name));
      script_.probes.back().expected = words_of(values);
    }
    return std::move(script_);
  }

private:
  void bind(const Text &entry) {
    const auto [head, rest] = cut(entry, ":");
    const auto [name, declared] = cut(head, " ");
    const auto [description, listed] = cut(rest, " =");
    const Words settings = words_of(description);
    const Words values = words_of(listed);
    Probe &probe =
        bound_[name] = {name, declared.empty() ? Binding{whole(name), whole(cut(name, ".").second)}
                                               : Binding{0, static_cast<uint32_t>(images_.size())}};
    Descriptor &descriptor = script_.job.descriptors[probe.binding];

    if (settings[0] == "f32" || settings[0] == "i32" || settings[0] == "u32") {
      probe.type = type_of(settings[0]);
      probe.stride = 4;
      probe.count = settings.size() > 1 ? whole(cut(settings[1], "count=").second) : values.size();
      descriptor.buffer.emplace(probe.count * probe.stride);
      for (size_t i = 0; i < probe.count; ++i)
        put(*descriptor.buffer, i * probe.stride,
            scalar_from(probe.type, values[i % values.size()]));
      return;
    }
    Image image = {.dim = declared.empty() ? Dim::_2d : declare(name, declared, probe.binding)};
    if (settings[0] != "sampler")
      image.format = named<TexelFormat>(settings[0]);
    descriptor.sampler.emplace();
    for (const Text &setting : std::span(settings).subspan(1))
      set(image, *descriptor.sampler, cut(setting, "=").first, cut(setting, "=").second);
    fill(image, values);
    if (settings[0] != "sampler")
      descriptor.image = image;
  }

  // Adds the variable, and notes the attributes of the instructions that use it.
  Dim declare(const Text &name, const Text &type, const Binding &at) {
    const Words fields = words_of(type, "<>, ");
    Text &attributes = images_[name] = " dim=" + fields[1];
    attributes += fields[2][0] == 'i' ? " texel=sint" : fields[2][0] == 'u' ? " texel=uint" : "";
    for (const Text &field : fields) {
      if (field == "arrayed" || field == "multisampled" || field.starts_with("format="))
        attributes += " " + field;
    }
    variables_ +=
        join({"var ", name, ": descriptor ", type, " set=0 binding=", at.binding,
              fields[1] == "subpass" ? join({" input_attachment=", at.binding}) : "", "\n"});
    return named<Dim>(fields[1]);
  }

  // `txl %t, lod=0.0` becomes `txl texture_deref=%t, sampler_deref=%t, lod=0.0 dim=2d`.
  Text completed(const Text &instruction) const {
    const auto [op, operands] = cut(instruction, " ");
    const Text image = operands.substr(0, operands.find_first_of(", "));
    if (!images_.contains(image))
      return instruction;
    const Text attributes = operands.find(" dim=") == Text::npos ? images_.at(image) : "";
    if (op.starts_with("image_"))
      return instruction + attributes;
    const bool filters = !op.starts_with("txf") && !op.starts_with("texture_") && op != "txs";
    return join(
        {op, " texture_deref=", filters ? image + ", sampler_deref=" : "", operands, attributes});
  }

  // Gives `name` an array in the data buffer, and points `name_at` at the lane's element.
  Probe add_array(const Text &name, const Text &type) {
    std::vector<uint8_t> &bytes = *script_.job.descriptors[data_binding].buffer;
    const size_t index = bytes.size() / (lanes_ * lane_bytes);
    members_ += join({"m", index, ": array<", type, ", ", lanes_, ", stride=", lane_bytes,
                      "> offset=", bytes.size(), "\n"});
    pointers_ += join({name, "_all: ptr<storage, array<", type, ", ", lanes_,
                       ", stride=", lane_bytes, ">> = deref_member %data index=", index, "\n", name,
                       "_at: ptr<storage, ", type, "> = deref_element ", name, "_all, %lane\n"});
    const size_t offset = bytes.size();
    bytes.resize(offset + lanes_ * lane_bytes);
    return {name, data_binding, type_of(type), offset, lane_bytes, lanes_};
  }

  // `any` is random bits, and for a quarter of the numbers one at the end of a range.
  Scalar draw(Type type, const Words &how) {
    if (how[0] == "one_of")
      return scalar_from(type, how[1 + random_() % (how.size() - 1)]);
    if (how[0] == "random") {
      const double share = std::ldexp(static_cast<double>(random_() >> 11), -53);
      const double number = std::lerp(std::stod(how[1]), std::stod(how[2]), share);
      return Scalar::of(type, type.is_float() ? number : std::round(number));
    }
    const uint64_t all = width_mask(type.width());
    const uint64_t ends[] = {0, 1, all, all / 2, all / 2 + 1};
    return {type, random_() % 4 == 0 ? ends[random_() % std::size(ends)] : random_() & all};
  }

  void add_input(const Text &name, const Text &type, const Words &how) {
    const Probe array = add_array(name, type);
    for (size_t lane = 0; lane < lanes_; ++lane) {
      for (size_t i = 0; i < array.type.components(); ++i)
        put(*script_.job.descriptors[data_binding].buffer,
            array.offset + lane * lane_bytes + i * array.type.width() / 8,
            draw(array.type.component(), how));
    }
    body_ += join({name, ": ", type, " = load ", name, "_at\n"});
  }

  // A boolean is recorded as 0 or 1.
  void add_result(const Text &name, const Text &type, const Text &line) {
    const bool is_bool = type.starts_with("bool");
    const Text stored = is_bool ? "u32" + type.substr(4) : type;
    Probe probe = add_array(name, stored);
    std::tie(probe.name, probe.expected) =
        std::pair(cut(line, "=>").first, words_of(cut(line, "=>").second));
    script_.probes.push_back(probe);
    if (is_bool)
      stores_ += join(
          {name, "_bit: ", stored, " = select ", name, ", ", stored, "(1), ", stored, "(0)\n"});
    stores_ += join({"store ", name, "_at, ", name, is_bool ? "_bit\n" : "\n"});
  }

  void add_line(const Text &line) {
    const auto [target, instruction] = cut(cut(line, "=>").first, " = ");
    if (instruction.empty()) {
      body_ += completed(target) + "\n";
      return;
    }
    const auto [name, type] = target.starts_with('%')
                                  ? cut(target, ":")
                                  : std::pair(join({"%r", script_.probes.size()}), target);
    const Words how = words_of(instruction);
    if (how[0] == "random" || how[0] == "one_of" || instruction == "any")
      return add_input(name, type, how);
    body_ += join({name, ": ", type, " = ", completed(instruction), "\n"});
    if (how[0] != "residency") // whose bits are the implementation's own
      add_result(name, type, line);
  }

  Text program() {
    script_.job.descriptors[data_binding].buffer.emplace();
    for (const Text &line : entries_of(test_.section("lines")))
      add_line(line);
    const bool is_fragment = test_.option("stage") == "fragment";
    if (is_fragment)
      script_.job.size = {std::min(lanes_, 8U), (lanes_ + 7) / 8, 1};
    return join({is_fragment ? "stage fragment\nmode origin_upper_left\n"
                             : join({"stage compute\nmode workgroup_size_x=", lanes_,
                                     "\nmode workgroup_size_y=1\nmode workgroup_size_z=1\n"}),
                 test_.has("mode") ? "mode " + test_.option("mode") + "\n" : "",
                 "struct $Data block {\n", members_,
                 "}\nvar %data: storage $Data set=1 binding=0\n", variables_,
                 is_fragment ? R"(var %place: input f32x4 builtin=frag_coord
function @main {
%point: f32x4 = load %place
%pixel: f32x2 = shuffle %point lanes=[0,1]
%corner: f32x2 = floor %pixel
%counted: f32 = fdot %corner, f32x2(1.0, 8.0)
%lane: u32 = f2u %counted
)"
                             : R"(var %place: input u32 builtin=local_invocation_index
function @main {
%lane: u32 = load %place
)",
                 pointers_, body_, stores_, "return\n}\n"});
  }

  const Case &test_;
  uint32_t lanes_;
  Script script_;
  std::map<Text, Probe> bound_;
  std::map<Text, Text> images_; // the attributes that go with each declared image
  std::mt19937_64 random_{1};
  Text members_;
  Text variables_;
  Text pointers_;
  Text body_;
  Text stores_;
};

} // namespace

std::vector<TexelAddress> addresses_of(const Image &image) {
  std::vector<TexelAddress> addresses;
  for (uint32_t level = 0; level < image.levels; ++level) {
    const auto [width, height, depth] = image.extent(level);
    for (uint32_t i = 0; i < width * height * depth * image.layers * image.samples; ++i) {
      const uint32_t texel = i / image.samples;
      addresses.push_back({texel % width, texel / width % height, texel / (width * height) % depth,
                           texel / (width * height * depth), level, i % image.samples});
    }
  }
  return addresses;
}

std::vector<Scalar> Probe::read(const Results &results) const {
  const Descriptor &descriptor = results.descriptors.at(binding);
  std::vector<Scalar> scalars;
  if (!type) {
    const Image &image = *descriptor.image;
    const Type channel = texel_kind(image.format) == Texel::float_ ? types::f64 : types::i64;
    for (const TexelAddress &address : addresses_of(image)) {
      for (size_t i = 0; i < channel_count(image.format); ++i)
        scalars.push_back(Scalar::of(channel, image.read(address)[i]));
    }
    return scalars;
  }
  const size_t size = type.width() / 8;
  for (size_t i = 0; i < count * type.components(); ++i) {
    const std::span bytes(&descriptor.buffer->at(offset + i / type.components() * stride +
                                                 i % type.components() * size),
                          size);
    Scalar scalar = {type.component(), 0,
                     std::ranges::count(bytes, undefined_byte) != std::ssize(bytes)};
    std::memcpy(&scalar.bits, bytes.data(), size);
    scalars.push_back(scalar);
  }
  return scalars;
}

Script script_of(const Case &test) { return ScriptReader(test).read(); }

bool agree(const Scalar &a, const Scalar &b, double tolerance) {
  if (a.bits == b.bits || !a.type.is_float())
    return a.bits == b.bits;
  if (std::isnan(a.number()) && std::isnan(b.number()))
    return true;
  return std::isfinite(a.number()) &&
         std::fabs(a.number() - b.number()) <= tolerance * std::max(1.0, std::fabs(a.number()));
}

// A hexadecimal number gives the bits.
Scalar scalar_from(Type type, const std::string &text) {
  if (type.is_float() && !text.starts_with("0x"))
    return Scalar::of(type, std::stod(text));
  return {type, std::stoull(text, nullptr, 0) & width_mask(type.width())};
}

void expect_listed(const Probe &probe, const Results &results, double tolerance, bool from_driver) {
  const std::vector<eval::Scalar> actual = probe.read(results);
  ASSERT_LE(probe.expected.size(), actual.size()) << probe.name;
  std::string all;
  for (const eval::Scalar &scalar : std::span(actual).first(probe.expected.size()))
    all += " " + scalar.text();
  for (size_t i = 0; i < probe.expected.size(); ++i) {
    const std::string &text = probe.expected[i];
    const bool holds =
        text == "_" || (text == "undefined" ? from_driver || !actual[i].defined
                                            : agree(scalar_from(actual[i].type, text), actual[i],
                                                    tolerance + decimal_tolerance));
    ASSERT_TRUE(holds) << probe.name << "\n  number " << i << " should be " << text << " in" << all;
  }
}

} // namespace weft::test
