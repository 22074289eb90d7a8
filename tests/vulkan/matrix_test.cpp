// Runs a sample of the texture matrix on the driver: as it is, against the interpreter, and then
// through the layer, against the first run. WEFT_MATRIX_SAMPLE=N takes N shaders of each group.
#include "tests/common/matrix.h"
#include "tests/vulkan/harness/script.h"
#include "tests/vulkan/harness/session.h"
#include "tests/vulkan/harness/skipping.h"

#include <weft/pipeline.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace weft::test {

namespace {

using eval::Scalar;

constexpr uint32_t lanes = 64;

bool is(const MatrixShader &shader, std::string_view part) {
  return (std::string(shader.opcode) + " " + shader.operands).find(part) != std::string::npos;
}

struct Lowered {
  std::string target;
  std::string packing = {};
};

// The rules that hold for any sampler, and that no built-in target has all of.
std::string many_rules() {
  using enum Lowering;
  Target target = must(builtin_target("v3d"));
  target.limits = {};
  for (const Lowering rule :
       {non_uniform, input_attachment, read_only_image, robust_image, unpack_image_load, _1d_as_2d,
        bias_min_lod, size_at_level, cube_array_size})
    target.rules.set(rule);
  const std::filesystem::path path = Gpu::shared().folder / "many-rules.json";
  std::ofstream(path) << target_to_json(target);
  return path;
}

class Drawing {
public:
  explicit Drawing(const MatrixShader &shader)
      : shader_(shader), type_(shader.image), random_(shader.salt) {}

  Job job(std::vector<uint32_t> words) {
    Job job = {std::move(words)};
    job.size = shader_.stage == Stage::compute ? std::array{4U, 1U, 1U} : std::array{8U, 8U, 1U};
    const TexelFormat format = this->format();
    for (uint32_t element = 0; element < 3; ++element) {
      if (element == 0 || shader_.form >= DescriptorForm::element)
        job.descriptors[{0, 1, element}] =
            job.descriptors[{0, 0, element}] = {.image = image(format), .sampler = sampler()};
    }
    job.descriptors[{0, 2}].buffer.emplace(32 * lanes, undefined_byte);
    return job;
  }

private:
  template <class T> T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  template <class Enum> Enum any() { return static_cast<Enum>(random_() % count_of<Enum>); }

  TexelFormat format() {
    using enum TexelFormat;
    if (type_.format != Format::none)
      return texel_format(type_.format);
    if (is(shader_, "Dref"))
      return one_of({d16, d32f});
    if (type_.texel.is_float())
      return one_of({rgba32f, rgba16f, rg32f});
    return type_.texel.is(Kind::sint) || is(shader_, "SignExtend") ? rgba16i
                                                                   : one_of({rgba8ui, rg16ui});
  }

  // Any packing holds these texels.
  Image image(TexelFormat format) {
    const Dim dim = type_.dim;
    const bool is_row = dim == Dim::_1d || dim == Dim::buffer;
    Image image = {.dim = dim,
                   .format = format,
                   .width = dim == Dim::subpass ? 8 : one_of({5U, 8U}),
                   .depth = dim == Dim::_3d ? 4U : 1U,
                   .layers = (dim == Dim::cube ? 6U : 1U) * (type_.arrayed ? 3U : 1U),
                   .levels = type_.storage || type_.multisampled || dim == Dim::buffer ? 1U : 3U,
                   .samples = type_.multisampled ? 4U : 1U};
    image.height = is_row ? 1 : dim == Dim::cube || dim == Dim::subpass ? image.width : 4;
    image.bytes.resize(image.byte_count());
    if (is(shader_, "Sparse"))
      image.non_resident.resize(image.texel_count());
    const Texel kind = texel_kind(format);
    for (const TexelAddress &address : addresses_of(image)) {
      std::array<double, 4> rgba = {};
      for (double &channel : rgba) {
        const auto step = static_cast<double>(random_() % 128);
        channel = kind == Texel::float_ ? step / 128 : kind == Texel::sint ? step - 64 : step;
      }
      image.write(address, rgba);
    }
    return image;
  }

  Sampler sampler() {
    const bool filters = type_.texel.is_float();
    Sampler sampler = {.wrap = {any<SamplerWrap>(), any<SamplerWrap>(), any<SamplerWrap>()},
                       .border =
                           one_of({SamplerBorder::transparent_black, SamplerBorder::opaque_white})};
    sampler.mag_filter = sampler.min_filter =
        filters ? any<SamplerFilter>() : SamplerFilter::nearest;
    sampler.mip_filter = filters ? SamplerFilter::linear : SamplerFilter::nearest;
    if (is(shader_, "Sparse")) // lavapipe finds no border resident
      std::ranges::replace(sampler.wrap, SamplerWrap::clamp_to_border, SamplerWrap::repeat);
    if (is(shader_, "Dref"))
      sampler.compare = one_of({CompareOp::less, CompareOp::greater_or_equal});
    return sampler;
  }

  const MatrixShader &shader_;
  const ImageType &type_;
  std::mt19937 random_;
};

// Each lane's result and residency, and then the channels of the images that the shader may write.
std::vector<Scalar> observed(const MatrixShader &shader, const Results &results) {
  std::vector<uint32_t> words(8 * lanes, 0x01010101U * undefined_byte);
  if (shader.stage == Stage::compute)
    std::memcpy(words.data(), results.descriptors.at({0, 2}).buffer->data(),
                std::span(words).size_bytes());
  for (const auto &[location, color] : results.colors) {
    for (size_t i = 0; i < color.size(); ++i)
      words[i / 4 * 8 + location * 4 + i % 4] = color[i];
  }
  const bool floats =
      is(shader, "QueryLod") || (shader.image.texel.is_float() && !is(shader, "Query"));
  std::vector<Scalar> scalars;
  for (size_t i = 0; i < words.size(); ++i)
    scalars.push_back({floats && i % 8 < 4 ? types::f32 : types::u32, words[i],
                       words[i] != 0x01010101U * undefined_byte});
  for (uint32_t element = 0; results.descriptors.contains({0, 0, element}) &&
                             (is(shader, "Write") || is(shader, "Atomic"));
       ++element) {
    const std::vector<Scalar> channels = Probe{"", {0, 0, element}}.read(results);
    scalars.insert(scalars.end(), channels.begin(), channels.end());
  }
  return scalars;
}

struct DriverTolerance {
  double tolerance;
  double outliers; // the share of the numbers that may differ by more
};

// What Vulkan leaves to the driver.
DriverTolerance tolerance_of(const MatrixShader &shader) {
  const bool floats = shader.image.texel.is_float();
  // An estimated level moves a blend of two a little, and the nearest one may be its neighbour.
  // On a cube the estimate also depends on where the differences are taken.
  if (is(shader, "Implicit") || is(shader, "Grad") || is(shader, "QueryLod"))
    return {0.1, !floats ? 1.0 / 4 : shader.image.dim == Dim::cube ? 1.0 / 8 : 1.0 / 32};
  // Integers have no mean at a cube's corner.
  if (is(shader, "Gather") && shader.image.dim == Dim::cube && !floats)
    return {0, 1.0 / 32};
  // A store may round either way.
  return {shader.image.format == Format::r11f_g11f_b10f ? 1.0 / 32 : 1.0 / 127, 0};
}

void expect_alike(const MatrixShader &shader, const Results &first, const Results &second) {
  const auto [tolerance, outliers] = tolerance_of(shader);
  const std::vector<Scalar> expected = observed(shader, first);
  const std::vector<Scalar> actual = observed(shader, second);
  size_t compared = 0;
  size_t differing = 0;
  std::string example;
  for (size_t i = 0; i < expected.size(); ++i) {
    compared += expected[i].defined ? 1 : 0;
    if (expected[i].defined && !agree(expected[i], actual[i], tolerance) && ++differing <= 4)
      example += "\n  number " + std::to_string(i) + ": " + expected[i].text() + " and " +
                 actual[i].text();
  }
  EXPECT_GT(compared, 0U);
  EXPECT_LE(static_cast<double>(differing), outliers * static_cast<double>(compared))
      << "of " << compared << example;
}

// False where the target refuses the shader.
bool expect_lowering_keeps(const MatrixShader &shader, const Job &job, const Results &plain,
                           const Lowered &lowered) {
  SCOPED_TRACE("through the layer for " + lowered.target + " " + lowered.packing);
  Gpu &gpu = Gpu::shared(lowered.target, lowered.packing);
  const Results results = run(gpu, job);
  const LogLine line = gpu.take_log().at(0);
  if (line.status == "unsupported" && line.message.find("(limit: ") != std::string::npos)
    return false;
  EXPECT_EQ(line.status, "ok") << line.message;
  expect_alike(shader, plain, results);
  return true;
}

// What lavapipe gets wrong without Weft.
bool trips_lavapipe(const MatrixShader &shader) {
  const std::string &driver = Gpu::shared().driver;
  // This version splits a gather without its array element, and sizes a level for one lane only.
  if (driver.starts_with("llvmpipe Mesa 22") &&
      ((is(shader, "ConstOffsets") && shader.form >= DescriptorForm::element) ||
       is(shader, "SizeLod") || (is(shader, "Fetch") && is(shader, "Lod"))))
    return true;
  // It finds bound texels not resident, or reads others in their place.
  return driver.starts_with("llvmpipe") && is(shader, "Sparse") &&
         (shader.image.dim != Dim::_2d || is(shader, "Dref") || is(shader, "Implicit"));
}

// The harness records no vertex shader's outputs.
bool can_run(const MatrixShader &shader) {
  return shader.is_for_vulkan() && shader.stage != Stage::vertex && !trips_lavapipe(shader);
}

void run_sample(size_t count, const std::function<bool(const MatrixShader &)> &wanted) {
  static const std::vector<MatrixShader> matrix = texture_matrix();
  static const Lowered lowerings[] = {{"v3d", "16"}, {many_rules()}, {"nouveau"}, {"v3d"}, {"nvk"}};
  if (const char *const given = std::getenv("WEFT_MATRIX_SAMPLE"))
    count = std::stoul(given);
  size_t done = 0;
  for (const MatrixShader &shader : matrix) {
    if (done == count)
      break;
    if (!can_run(shader) || !wanted(shader))
      continue;
    std::vector<uint32_t> words = shader.words();
    if (words.empty())
      continue;
    SCOPED_TRACE(shader.name());
    const Job job = Drawing(shader).job(std::move(words));
    try {
      const Results plain = run(Gpu::shared(), job);
      Context context;
      expect_alike(shader, interpret(read_job(context, job), job), plain);
      for (size_t turn = done;
           !expect_lowering_keeps(shader, job, plain, lowerings[turn % std::size(lowerings)]);)
        ++turn;
      ++done;
    } catch (const Lacking &) {
      continue; // another shader takes its place
    }
  }
  std::cout << "Ran " << done << " shaders of the matrix.\n";
  EXPECT_GT(done, 0U);
}

DRIVER_TEST(Matrix, Samples) {
  run_sample(20, [](const MatrixShader &shader) { return is(shader, "plicitLod"); });
}

DRIVER_TEST(Matrix, FourOffsetGathers) {
  run_sample(10, [](const MatrixShader &shader) { return is(shader, "ConstOffsets"); });
}

DRIVER_TEST(Matrix, OtherGathers) {
  run_sample(5, [](const MatrixShader &shader) {
    return is(shader, "Gather") && !is(shader, "ConstOffsets");
  });
}

DRIVER_TEST(Matrix, FetchesAndQueries) {
  run_sample(10,
             [](const MatrixShader &shader) { return is(shader, "Fetch") || is(shader, "Query"); });
}

DRIVER_TEST(Matrix, StorageImages) {
  run_sample(
      15, [](const MatrixShader &shader) { return shader.image.storage && !is(shader, "Query"); });
}

} // namespace

} // namespace weft::test
